// Says which VM it runs on, and whose class library that VM uses.
//
//   tenure examples/Hello.java

public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello from " + System.getProperty("java.vm.name"));
        System.out.println("on the class library of Java " + System.getProperty("java.version"));
    }
}
