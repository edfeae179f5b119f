#include <errno.h>

int add_to_all(int *values, int count, double addend) {
    for (int i = 0; i < count; i++) values[i] += (int) addend;
    errno = count;
    return values[count - 1];
}

/* The last pointer is on the stack. */
long ninth(long a, long b, long c, long d, long e, long f, long g, long h, int *value) {
    return a + b + c + d + e + f + g + h + *value;
}
