import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;

/** A loader that defines its own copy of one class, which is unloaded with it. */
final class Throwaway extends ClassLoader {
    /** These differ in size, so that a class at the address of an unloaded one cannot pass for it. */
    public static final class Small { int a; }
    public static final class Medium { Object a, b; long c, d, e; }
    public static final class Large { long a, b, c, d, e, f, g, h, i, j, k, l; Object m; }

    private static final String[] NAMES = {"Throwaway$Small", "Throwaway$Medium", "Throwaway$Large"};
    private static final byte[][] CODE = {read(NAMES[0]), read(NAMES[1]), read(NAMES[2])};

    private static byte[] read(String name) {
        try (InputStream in = Throwaway.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    static Class<?> define(int kind) {
        byte[] code = CODE[kind % CODE.length];
        return new Throwaway().defineClass(NAMES[kind % CODE.length], code, 0, code.length);
    }

    /** An array of `count` instances of a new class. */
    static Object[] instances(int kind, int count) throws ReflectiveOperationException {
        Class<?> type = define(kind);
        Constructor<?> constructor = type.getConstructor();
        Object[] instances = (Object[]) Array.newInstance(type, count);
        for (int i = 0; i < count; i++) instances[i] = constructor.newInstance();
        return instances;
    }
}
