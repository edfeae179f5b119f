int twice(int n) { return 2 * n; }
System.out.println(IntStream.range(0, 10).map(n -> twice(n)).sum());
int twice(int n) { return n + n + 1; }
System.out.println(twice(4));
System.out.println(System.getProperty("java.home").equals(System.getenv("JAVA_HOME")));
/exit
