// Ciphers, digests and codes give the library's results in their faster forms, however the input is cut and placed.

import static support.Trials.bytes;
import static support.Trials.length;
import static support.Trials.trial;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class CipherKernels {
    interface Parameters {
        AlgorithmParameterSpec make(Random random);
    }

    /** Runs a cipher over some pieces, to another array or to some place in the same one. */
    static byte[] run(Cipher cipher, byte[] input, Random random) throws Exception {
        boolean isWhole = random.nextInt(4) == 0;
        int from = 60, to = isWhole ? from : random.nextInt(21), done = 0, made = 0;
        byte[] source = new byte[input.length + 120];
        System.arraycopy(input, 0, source, from, input.length);
        byte[] target = random.nextBoolean() ? source : new byte[source.length];
        while (!isWhole && random.nextBoolean()) {
            int piece = random.nextInt(input.length - done + 1);
            made += cipher.update(source, from + done, piece, target, to + made);
            done += piece;
        }
        made += cipher.doFinal(source, from + done, input.length - done, target, to + made);
        return Arrays.copyOfRange(target, to, to + made);
    }

    static void cipher(String name, int[] keySizes, Parameters parameters) throws Exception {
        Cipher encryptor = Cipher.getInstance(name), decryptor = Cipher.getInstance(name);
        trial(name, 4000, r -> {
            SecretKeySpec key = new SecretKeySpec(bytes(r, keySizes[r.nextInt(keySizes.length)]), name.split("[/-]")[0]);
            AlgorithmParameterSpec spec = parameters.make(r);
            encryptor.init(Cipher.ENCRYPT_MODE, key, spec);
            decryptor.init(Cipher.DECRYPT_MODE, key, spec);
            byte[] plain = bytes(r, length(r, 2500)), secret = run(encryptor, plain, r);
            if (!Arrays.equals(run(decryptor, secret, r), plain)) throw new AssertionError(name);
            return Arrays.hashCode(secret);
        });
    }

    /** A count that is about to carry, from any of its bytes. */
    static IvParameterSpec nearCarry(Random random) {
        byte[] count = bytes(random, 16);
        Arrays.fill(count, random.nextInt(16), 15, (byte) -1);
        return new IvParameterSpec(count);
    }

    public static void main(String[] args) throws Exception {
        int[] aes = {16, 24, 32}, chaCha = {32};
        cipher("AES/ECB/PKCS5Padding", aes, r -> null);
        cipher("AES/CBC/PKCS5Padding", aes, r -> new IvParameterSpec(bytes(r, 16)));
        cipher("AES/CFB/NoPadding", aes, r -> new IvParameterSpec(bytes(r, 16)));
        cipher("AES/CTR/NoPadding", aes, CipherKernels::nearCarry);
        cipher("AES/GCM/NoPadding", aes, r -> new GCMParameterSpec(128, bytes(r, r.nextBoolean() ? 12 : 40)));
        cipher("DES/CBC/PKCS5Padding", new int[] {8}, r -> new IvParameterSpec(bytes(r, 8)));
        cipher("ChaCha20", chaCha, r -> new ChaCha20ParameterSpec(bytes(r, 12), r.nextInt(1000)));
        cipher("ChaCha20-Poly1305", chaCha, r -> new IvParameterSpec(bytes(r, 12)));

        for (String name : "MD5 SHA-1 SHA-224 SHA-256 SHA-384 SHA-512/256 SHA3-224 SHA3-512".split(" ")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            trial(name, 4000, r -> {
                byte[] input = bytes(r, length(r, 1500) + 200);
                int cut = r.nextInt(input.length);
                digest.update(input, 0, cut);
                digest.update(input, cut, input.length - cut);
                return Arrays.hashCode(digest.digest());
            });
            trial(name + " of a long array", 1, r -> Arrays.hashCode(digest.digest(bytes(r, 1_100_000))));
        }

        ByteBuffer direct = ByteBuffer.allocateDirect(3000);
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32()))
            trial(checksum.getClass().getName(), 8000, r -> {
                byte[] input = bytes(r, length(r, 3000) + 1);
                int cut = r.nextInt(input.length);
                checksum.update(input, cut, input.length - cut);
                checksum.update(r.nextInt());
                checksum.update(direct.clear().put(input).flip().position(cut));
                return checksum.getValue();
            });

        List<Base64.Encoder> encoders = List.of(Base64.getEncoder(), Base64.getUrlEncoder(), Base64.getMimeEncoder());
        List<Base64.Decoder> decoders = List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder());
        trial("Base64", 15_000, r -> {
            int kind = r.nextInt(3);
            byte[] text = encoders.get(kind).encode(bytes(r, length(r, 4000) + 1)), back = new byte[text.length];
            if (r.nextInt(4) == 0) text[r.nextInt(text.length)] = (byte) "=\n-/A\u00e9".charAt(r.nextInt(6));
            int count = decoders.get(kind).decode(text, back);
            return Arrays.hashCode(text) + 3L * Arrays.hashCode(Arrays.copyOf(back, count));
        });
    }
}
