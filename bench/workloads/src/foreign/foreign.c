#include <errno.h>

typedef struct { double x, y; } Point;

int add(int a, int b) { return a + b; }

int fail_with(int code) {
    errno = code;
    return -1;
}

Point mirror(Point point) { return (Point) {point.y, point.x}; }

long call_back(int (*step)(int, long), int count) {
    long sum = 0;
    for (int i = 0; i < count; i++) sum += step(i, sum);
    return sum;
}
