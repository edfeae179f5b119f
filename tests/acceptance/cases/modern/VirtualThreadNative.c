#include <jni.h>
#include <sys/syscall.h>
#include <unistd.h>

static __thread JNIEnv *kept;

JNIEXPORT jobject JNICALL Java_VirtualThreadNative_callBack(JNIEnv *env, jclass self) {
    if (!kept) kept = env;
    long thread = syscall(SYS_gettid);
    jmethodID nap = (*kept)->GetStaticMethodID(kept, self, "nap", "()Ljava/lang/Thread;");
    jobject result = (*kept)->CallStaticObjectMethod(kept, self, nap);
    return kept == env && thread == syscall(SYS_gettid) ? result : NULL;
}

JNIEXPORT void JNICALL Java_VirtualThreadNative_lock(JNIEnv *env, jclass self, jobject object) {
    (void)self;
    (*env)->MonitorEnter(env, object);
}

JNIEXPORT void JNICALL Java_VirtualThreadNative_unlock(JNIEnv *env, jclass self, jobject object) {
    (void)self;
    (*env)->MonitorExit(env, object);
}
