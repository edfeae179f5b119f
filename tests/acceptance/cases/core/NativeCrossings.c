#include <jni.h>

/* Enters the VM and leaves it again, for each field of each link. */
JNIEXPORT jint JNICALL Java_NativeCrossings_sum(JNIEnv *env, jclass type, jobject link) {
    static jfieldID value, next;
    if (next == NULL) {
        value = (*env)->GetFieldID(env, type, "value", "I");
        next = (*env)->GetFieldID(env, type, "next", "LNativeCrossings;");
    }
    jint sum = 0;
    for (; link != NULL; link = (*env)->GetObjectField(env, link, next)) {
        jint old = (*env)->GetIntField(env, link, value);
        (*env)->SetIntField(env, link, value, old + 1);
        sum += old;
    }
    return sum;
}
