#include <jni.h>
#include <unistd.h>

static volatile int inside;

JNIEXPORT void JNICALL Java_CriticalRegions_hold(JNIEnv *env, jclass type, jintArray first, jintArray second) {
    jint *a = (*env)->GetPrimitiveArrayCritical(env, first, NULL);
    for (inside = 1; inside; ) usleep(200);
    /* By now a collection is waiting. */
    jint *b = (*env)->GetPrimitiveArrayCritical(env, second, NULL);
    a[0] = 1, b[0] = 2;
    (*env)->ReleasePrimitiveArrayCritical(env, second, b, 0);
    (*env)->ReleasePrimitiveArrayCritical(env, first, a, 0);
}

JNIEXPORT jboolean JNICALL Java_CriticalRegions_isInside(JNIEnv *env, jclass type) { return inside; }

JNIEXPORT void JNICALL Java_CriticalRegions_release(JNIEnv *env, jclass type) { inside = 0; }
