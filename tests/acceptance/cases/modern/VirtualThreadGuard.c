#include <jni.h>
#include <stdint.h>
#include <unistd.h>

JNIEXPORT jlong JNICALL Java_VirtualThreadGuard_roomBelow(JNIEnv *env, jclass type) {
    int ends[2];
    char byte;
    jlong room = 0;
    if (pipe(ends) != 0) return INT64_MAX;
    /* A system call reports a fault as an error. */
    while (write(ends[1], (void *) ((uintptr_t) &byte - room), 1) == 1 && read(ends[0], &byte, 1) == 1) room += 4096;
    close(ends[0]);
    close(ends[1]);
    return room;
}
