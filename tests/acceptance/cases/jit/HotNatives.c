#include <jni.h>

#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_HotNatives_##name(JNIEnv *env, jobject target, ##__VA_ARGS__)

/* The declared result is narrower, so the other bits of the register are rubbish. */
NATIVE(jlong, asBoolean, jint value) { return 0x7700 | (value & 1); }
NATIVE(jlong, asByte, jint value) { return value * 0x100000001L; }
NATIVE(jlong, asChar, jint value) { return -value; }
NATIVE(jfloat, scale, jfloat a, jshort b, jdouble c) { return a * b + c; }

static void call_back(JNIEnv *env) {
    jclass type = (*env)->FindClass(env, "HotNatives");
    (*env)->CallStaticVoidMethod(env, type, (*env)->GetStaticMethodID(env, type, "callback", "()V"));
}

NATIVE(jobject, choose, jint which, jobject a, jdouble x, jobject b, jlong y, jobject c, jobject d, jint z, jobject e) {
    jobject all[] = {a, b, c, d, e, target};
    if (which < 0) call_back(env);
    return x == 0.5 && y == 1L << 40 && z == -3 ? all[which < 0 ? 4 : which] : NULL;
}

NATIVE(jint, failIf, jboolean fails) {
    if (fails) (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), "from C");
    return 1;
}

NATIVE(jboolean, locked, jboolean fails) {
    if (fails) return Java_HotNatives_failIf(env, target, fails);
    return (*env)->CallStaticBooleanMethod(env, target, (*env)->GetStaticMethodID(env, target, "holdsLock", "()Z"));
}

NATIVE(jint, version) { return 1; }

static jint second_version(JNIEnv *env, jclass type) { return 2; }

NATIVE(void, rebind) {
    (*env)->RegisterNatives(env, target, &(JNINativeMethod) {"version", "()I", second_version}, 1);
}

NATIVE(void, unbind) { (*env)->UnregisterNatives(env, target); }
