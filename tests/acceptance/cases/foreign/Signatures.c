#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>

typedef struct { long a, b; } Longs;
typedef struct { double a, b; } Doubles;
typedef struct { double a; int b; float c; } Mixed;
typedef struct { char bytes[3]; } Odd;
typedef struct { long a; double b; long c, d; } Large;

long narrow(bool z, signed char b, unsigned short c, short s, float f) { return z + b + c + s + (long) f; }
signed char to_byte(int value) { return (signed char) value; }
float halve(float value) { return value / 2; }

#define MANY long a, double b, int c, float d, long e, double f, long g, double h, long i, double j, \
    long k, double l, int m, double n, long o, double p, long q, float r, int s, double t
double many(MANY) {
    double all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t}, sum = 0;
    for (int index = 0; index < 20; index++) sum += all[index] * (index + 1);
    return sum;
}

Longs swap_longs(Longs v) { return (Longs) {v.b, v.a}; }
Doubles swap_doubles(Doubles v) { return (Doubles) {v.b, v.a}; }
Mixed bump_mixed(Mixed v) { return (Mixed) {v.a + 1, v.b + 2, v.c + 3}; }
Odd reverse_odd(Odd v) { return (Odd) {{v.bytes[2], v.bytes[1], v.bytes[0]}}; }
Large rotate_large(Large v) { return (Large) {v.d, v.b * 2, v.a, v.c}; }
/* On x86-64 the structure is on the stack, while the last argument still has a register. */
long after_large(Large v, long last) { return v.a + 10 * v.c + 100 * v.d + 1000 * last; }

double variadic(int pairs, ...) {
    va_list list;
    double sum = 0;
    va_start(list, pairs);
    while (pairs-- > 0) {
        sum = sum * 2 + va_arg(list, long);
        sum += va_arg(list, double);
    }
    va_end(list);
    return sum;
}

int fail_with(int code) {
    errno = code;
    return -1;
}

/* Each of these passes its arguments on to a function of the same type as one above. */
long via_narrow(__typeof__(narrow) *to, bool z, signed char b, unsigned short c, short s, float f) { return to(z, b, c, s, f); }
signed char via_to_byte(__typeof__(to_byte) *to, int value) { return to(value); }
float via_halve(__typeof__(halve) *to, float value) { return to(value); }
double via_many(__typeof__(many) *to, MANY) { return to(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t); }
Longs via_swap_longs(__typeof__(swap_longs) *to, Longs v) { return to(v); }
Doubles via_swap_doubles(__typeof__(swap_doubles) *to, Doubles v) { return to(v); }
Mixed via_bump_mixed(__typeof__(bump_mixed) *to, Mixed v) { return to(v); }
Odd via_reverse_odd(__typeof__(reverse_odd) *to, Odd v) { return to(v); }
Large via_rotate_large(__typeof__(rotate_large) *to, Large v) { return to(v); }
long via_after_large(__typeof__(after_large) *to, Large v, long last) { return to(v, last); }
