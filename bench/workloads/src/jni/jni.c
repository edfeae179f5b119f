#include <jni.h>
#include <string.h>

#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Jni_##name(JNIEnv *env, jobject target, __VA_ARGS__)

static jfieldID total;
static jmethodID step;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    jclass type = (*env)->FindClass(env, "Jni");
    total = (*env)->GetFieldID(env, type, "total", "I");
    step = (*env)->GetMethodID(env, type, "step", "(IJ)I");
    return JNI_VERSION_1_8;
}

NATIVE(jint, add, jint a, jint b) { return a + b; }

NATIVE(jlong, wide, jobject a, jint b, jobject c, jlong d, jdouble e, jint f, jobject g, jint h) {
    return (a != NULL) + b + (c != NULL) + d + (jlong) e + f + (g != NULL) + h;
}

NATIVE(jint, accumulate, jint addend) {
    jint sum = (*env)->GetIntField(env, target, total) + addend;
    (*env)->SetIntField(env, target, total, sum);
    return sum;
}

NATIVE(jint, copy, jbyteArray from, jbyteArray to) {
    jbyte part[64];
    jsize length = (*env)->GetArrayLength(env, from);
    (*env)->GetByteArrayRegion(env, from, length - 64, 64, part);
    jbyte *bytes = (*env)->GetPrimitiveArrayCritical(env, to, NULL);
    memcpy(bytes, part, 64);
    (*env)->ReleasePrimitiveArrayCritical(env, to, bytes, 0);
    return part[7];
}

NATIVE(jstring, tail, jstring text) {
    const char *bytes = (*env)->GetStringUTFChars(env, text, NULL);
    jstring tail = (*env)->NewStringUTF(env, bytes + 4);
    (*env)->ReleaseStringUTFChars(env, text, bytes);
    return tail;
}

NATIVE(jlong, callBack, jint count) {
    jlong sum = 0;
    for (jint i = 0; i < count; i++) sum += (*env)->CallIntMethod(env, target, step, i, sum);
    return sum;
}
