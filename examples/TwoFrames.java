// Computes a + b across two frames, and shows each frame's program counter on the way.
//
//   javac -d target/examples examples/TwoFrames.java
//   javap -c -cp target/examples TwoFrames
//   tenure -cp target/examples TwoFrames
//   tenure -Xcomp -cp target/examples TwoFrames
//
// Watch each index name the invokestatic that its frame waits at, in javap's listing and in the
// comments below. Compiled code, in the second run, gives the same indices.

public class TwoFrames {
    static int add(int a, int b) { // a is local 0, b is local 1     operand stack
        int sum = a + b;           // 0: iload_0                     1
                                   // 1: iload_1                     1 2
                                   // 2: iadd                        3
                                   // 3: istore_2
        showFrames();              // 4: invokestatic
        return sum;                // 7: iload_2                     3
    }                              // 8: ireturn

    public static void main(String[] args) {
        int result = add(1, 2);    // 0: iconst_1                    1
                                   // 1: iconst_2                    1 2
                                   // 2: invokestatic                3
                                   // 5: istore_1
        System.out.println(result);
    }

    static void showFrames() {
        for (var frame : StackWalker.getInstance().walk(frames -> frames.skip(1).toList())) {
            System.out.printf("%s is at bytecode %d%n", frame.getMethodName(), frame.getByteCodeIndex());
        }
    }
}
