/** Loads, links and unloads copies of a class that declares a call among many other methods: Reloading COUNT */
public class Reloading {
    public static class Plugin {
        static native int ReportHeapSummary();
        void a() {} void b() {} void c() {} void d() {} void e() {} void f() {} void g() {} void h() {} void i() {}
        void j() {} void k() {} void l() {} void m() {} void n() {} void o() {} void p() {} void q() {} void r() {}
    }

    public static void main(String[] arguments) throws Exception {
        byte[] code = Reloading.class.getResourceAsStream("Reloading$Plugin.class").readAllBytes();
        for (int i = 1; i <= Integer.parseInt(arguments[0]); i++) {
            Class<?> type = new ClassLoader(null) {
                final Class<?> type = defineClass(null, code, 0, code.length);
            }.type;
            Class.forName(type.getName(), true, type.getClassLoader());
            if (i % 1000 == 0) System.gc();
        }
    }
}
