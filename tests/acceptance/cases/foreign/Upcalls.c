#include <pthread.h>
#include <unistd.h>

int apply(int (*function)(int), int value) { return function(value); }

typedef struct { int (*function)(int); int calls; long sum; } Work;

static void *work(void *argument) {
    Work *mine = argument;
    for (int i = 0; i < mine->calls; i++) mine->sum += mine->function(i);
    return NULL;
}

long on_threads(int (*function)(int), int calls) {
    pthread_t threads[4];
    Work all[4];
    long sum = 0;
    for (int i = 0; i < 4; i++) {
        all[i] = (Work) {function, calls, 0};
        pthread_create(&threads[i], NULL, work, &all[i]);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        sum += all[i].sum;
    }
    return sum;
}

/* Raises a flag, and waits until another thread lowers it. */
int wait_while(volatile int *flag, int raised) {
    for (*flag = raised; *flag; ) usleep(200);
    return 1;
}
