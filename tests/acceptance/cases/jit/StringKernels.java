// Searching, comparing and coding strings give the library's results in their faster forms, at every length.

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static support.Trials.length;
import static support.Trials.trial;

import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.Random;

public class StringKernels {
    /** Few letters, so that parts repeat. The wide ones have the bytes of the narrow ones. */
    static final String LETTERS = "aab\0\u00e9\u6100\u0161\u6162\ud83d\ude00";

    static String text(Random random, int length) {
        int common = 1 + random.nextInt(LETTERS.length());
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = LETTERS.charAt(random.nextInt(random.nextInt(20) == 0 ? common : 3));
        return new String(chars);
    }

    public static void main(String[] args) {
        trial("search", 40_000, r -> {
            String text = text(r, length(r, 400));
            int from = r.nextInt(text.length() + 1), start = r.nextInt(text.length() + 4) - 2;
            String part = r.nextBoolean() ? text(r, r.nextInt(6)) : text.substring(from, from + r.nextInt(text.length() - from + 1));
            StringBuilder roomy = new StringBuilder(text).append(part).delete(text.length(), Integer.MAX_VALUE);
            return Arrays.hashCode(new int[] {
                text.indexOf(part), text.indexOf(part, start), roomy.indexOf(part, start),
                text.indexOf(LETTERS.codePointAt(r.nextInt(LETTERS.length())), start)
            });
        });
        trial("compare", 40_000, r -> {
            String shared = text(r, length(r, 300)), a = shared + text(r, r.nextInt(4)), b = shared + text(r, r.nextInt(4));
            return Arrays.hashCode(new int[] {a.compareTo(b), shared.compareTo(a), a.equals(b) ? 1 : 0, b.hashCode()});
        });
        trial("code", 30_000, r -> {
            String text = text(r, length(r, 300));
            char[] chars = text.toCharArray(), part = new char[chars.length];
            int from = r.nextInt(chars.length + 1);
            text.getChars(from, chars.length, part, r.nextInt(from + 2));
            return Arrays.deepHashCode(new Object[] {
                part, new String(chars, from, chars.length - from), new String(text.getBytes(UTF_8), UTF_8),
                text.getBytes(ISO_8859_1), text.getBytes(UTF_16LE), ISO_8859_1.encode(CharBuffer.wrap(chars)),
                UTF_8.decode(UTF_8.encode(CharBuffer.wrap(chars)))
            });
        });
    }
}
