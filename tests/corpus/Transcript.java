/** One StringBuilder that is never emptied. No count rises, only the size of a single array. */
public class Transcript {
    static final StringBuilder text = new StringBuilder();

    public static void main(String[] args) throws Exception {
        Load load = new Load(args);
        load.run(10_000, number -> {
            text.append("request ").append(number).append(" was served without any trouble at all\n");
            if (!load.leaking && text.length() > 500_000) {
                text.setLength(0);
            }
        });
    }
}
