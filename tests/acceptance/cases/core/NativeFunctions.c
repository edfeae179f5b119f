#include <jni.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(result, name, ...) \
    JNIEXPORT result JNICALL Java_NativeFunctions_##name(JNIEnv *env, jclass self __VA_OPT__(,) __VA_ARGS__)
#define EACH_PRIMITIVE(X) \
    X(Boolean, jboolean, z, "Z") X(Byte, jbyte, b, "B") X(Char, jchar, c, "C") X(Short, jshort, s, "S") \
    X(Int, jint, i, "I") X(Long, jlong, j, "J") X(Float, jfloat, f, "F") X(Double, jdouble, d, "D")

static void tell(JNIEnv *env, const char *method, const char *label, jobject value) {
    jclass type = JNI(FindClass, "NativeFunctions");
    jmethodID id = JNI(GetStaticMethodID, type, method, "(Ljava/lang/String;Ljava/lang/Object;)V");
    JNI(CallStaticVoidMethod, type, id, JNI(NewStringUTF, label), value);
}

static void say(JNIEnv *env, const char *label, const char *format, ...) {
    char text[200];
    va_list list;
    va_start(list, format);
    vsnprintf(text, sizeof text, format, list);
    va_end(list);
    tell(env, "report", label, JNI(NewStringUTF, text));
}

static jobject caught(JNIEnv *env) {
    jobject thrown = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    return thrown;
}

/* Shows the class of the pending exception, or with FAILS_SAYING its message too. */
#define FAILS(call) (call, tell(env, "report", #call, caught(env)))
#define FAILS_SAYING(call) (call, tell(env, "reportMessage", #call, caught(env)))

/* Each value goes from a field through three calls to a static field, and back. */
NATIVE(void, scalars, jobject values) {
    jclass type = JNI(GetObjectClass, values);
#define X(Type, ctype, name, code) { \
        jfieldID field = JNI(GetFieldID, type, #name, code); \
        jfieldID shared = JNI(GetStaticFieldID, type, "s" #name, code); \
        jmethodID method = JNI(GetMethodID, type, #name, "(" code ")" code); \
        jvalue value = {.j = -1}; \
        value.name = JNI(Call##Type##Method, values, method, JNI(Get##Type##Field, values, field)); \
        ctype next = JNI(Call##Type##MethodA, values, method, &value); \
        JNI(SetStatic##Type##Field, type, shared, JNI(CallNonvirtual##Type##Method, values, type, method, next)); \
        JNI(Set##Type##Field, values, field, JNI(GetStatic##Type##Field, type, shared)); \
    }
    EACH_PRIMITIVE(X)
#undef X
    say(env, "inherited", "%d", JNI(GetStaticIntField, type, JNI(GetStaticFieldID, type, "inherited", "I")));
}

static void call_with_list(JNIEnv *env, jclass type, jmethodID method, ...) {
    va_list list;
    va_start(list, method);
    JNI(CallStaticVoidMethodV, type, method, list);
    va_end(list);
}

NATIVE(void, arguments, jobject text) {
    jmethodID many = JNI(GetStaticMethodID, self, "many", "(IDJFLjava/lang/Object;DBDCDSDZDIFJF)V");
#define MANY -1, 2.5, (jlong) 3 << 40, 4.5f, text, 6.5, -7, 8.5, 0xFFF9, 10.5, -11, 12.5, 1, 14.5, 15, 16.5f, \
    (jlong) -17, 18.5f
    JNI(CallStaticVoidMethod, self, many, MANY);
    call_with_list(env, self, many, MANY);
}

NATIVE(void, objects, jobject values) {
    jclass type = JNI(GetObjectClass, values), base = JNI(GetSuperclass, type);
    jmethodID name = JNI(GetMethodID, base, "name", "()Ljava/lang/String;");
    tell(env, "report", "virtual", JNI(CallObjectMethod, values, name));
    tell(env, "report", "nonvirtual", JNI(CallNonvirtualObjectMethodA, values, base, name, NULL));
    tell(env, "report", "allocated", JNI(AllocObject, type));
    tell(env, "report", "constructed", JNI(NewObject, type, JNI(GetMethodID, type, "<init>", "(FB)V"), 1.5f, -9));
    jclass text = JNI(FindClass, "java/lang/CharSequence");
    jmethodID length = JNI(GetMethodID, text, "length", "()I");
    say(env, "interface", "%d %d", JNI(CallIntMethod, JNI(NewStringUTF, "four"), length), !JNI(GetSuperclass, text));
    say(env, "types", "%d %d %d %d %d", JNI(IsAssignableFrom, type, base), JNI(IsAssignableFrom, base, type),
        JNI(IsInstanceOf, values, base), JNI(IsInstanceOf, values, text), JNI(IsInstanceOf, NULL, text));
    tell(env, "report", "module", JNI(GetModule, text));
    tell(env, "report", "array class", JNI(FindClass, "[[Ljava/lang/String;"));
    say(env, "version", "%x", JNI(GetVersion));
}

NATIVE(jobjectArray, arrays) {
    jobjectArray all = JNI(NewObjectArray, 9, JNI(FindClass, "java/lang/Object"), JNI(NewStringUTF, "initial"));
    jsize index = 0;
#define X(Type, ctype, name, code) { \
        ctype##Array array = JNI(New##Type##Array, 5); \
        ctype one = sizeof(ctype) == 2 ? 65 : 1, pair[2] = {one, one}; \
        JNI(Set##Type##ArrayRegion, array, 0, 1, pair); \
        ctype *elements = JNI(Get##Type##ArrayElements, array, NULL); \
        elements[1] = elements[2] = elements[3] = elements[4] = elements[0]; \
        JNI(Release##Type##ArrayElements, array, elements, JNI_COMMIT); \
        elements[4] = 0; \
        JNI(Release##Type##ArrayElements, array, elements, JNI_ABORT); \
        pair[0] = pair[1] = 0; \
        JNI(Get##Type##ArrayRegion, array, 3, 2, pair); \
        if (pair[0] == one && pair[1] == one) JNI(SetObjectArrayElement, all, index, array); \
        index++; \
    }
    EACH_PRIMITIVE(X)
#undef X
    tell(env, "report", "element", JNI(GetObjectArrayElement, all, JNI(GetArrayLength, all) - 1));
    return all;
}

NATIVE(void, fill, jintArray array, jint rounds) {
    jsize length = JNI(GetArrayLength, array);
    volatile jint *outer = JNI(GetPrimitiveArrayCritical, array, NULL);
    JNI(ReleasePrimitiveArrayCritical, array, JNI(GetPrimitiveArrayCritical, array, NULL), 0);
    while (rounds--) {
        for (jsize n = 0; n < length; n++) outer[n]++;
    }
    JNI(ReleasePrimitiveArrayCritical, array, (void *) outer, 0);
}

NATIVE(void, strings, jstring text) {
    jsize length = JNI(GetStringLength, text);
    const char *utf = JNI(GetStringUTFChars, text, NULL);
    say(env, "lengths", "%d %d %zu", length, JNI(GetStringUTFLength, text), strlen(utf));
    const jchar *units = JNI(GetStringChars, text, NULL);
    jmethodID equals = JNI(GetMethodID, JNI(GetObjectClass, text), "equals", "(Ljava/lang/Object;)Z");
    say(env, "round trips", "%d %d", JNI(CallBooleanMethod, text, equals, JNI(NewStringUTF, utf)),
        JNI(CallBooleanMethod, text, equals, JNI(NewString, units, length)));
    JNI(ReleaseStringChars, text, units);
    JNI(ReleaseStringUTFChars, text, utf);

    units = JNI(GetStringCritical, text, NULL);
    jchar last = units[length - 1], pair[2];
    JNI(ReleaseStringCritical, text, units);
    unsigned char bytes[8] = "???????";
    JNI(GetStringRegion, text, 3, 2, pair);
    JNI(GetStringUTFRegion, text, 1, 2, (char *) bytes);
    say(env, "regions", "%x %x %x, %x %x %x %x %x", last, pair[0], pair[1], bytes[0], bytes[1], bytes[2], bytes[3],
        bytes[4]);
    FAILS(JNI(GetStringRegion, text, length, 1, pair));
}

/* Each loop makes far more than the heap holds, so it ends only if its references are let go. */
NATIVE(void, references) {
    jobject previous = NULL, kept = JNI(NewStringUTF, "kept");
    for (int n = 0; n < 200; n++) {
        jobject next = JNI(NewByteArray, 1 << 20);
        JNI(DeleteLocalRef, previous);
        previous = next;
    }
    for (int n = 0; n < 200; n++) {
        JNI(PushLocalFrame, 4);
        JNI(NewByteArray, 1 << 20);
        jobject copy = JNI(NewLocalRef, kept);
        JNI(DeleteLocalRef, kept);
        kept = JNI(PopLocalFrame, copy);
    }
    tell(env, "report", "survivor", kept);
    jobject global = JNI(NewGlobalRef, kept), weak = JNI(NewWeakGlobalRef, kept);
    say(env, "kinds", "%d %d %d %d", JNI(GetObjectRefType, NULL), JNI(GetObjectRefType, kept),
        JNI(GetObjectRefType, global), JNI(GetObjectRefType, weak));
    JNI(DeleteWeakGlobalRef, weak);
    JNI(DeleteGlobalRef, global);
    say(env, "capacity", "%d %d", JNI(EnsureLocalCapacity, 1000), JNI(EnsureLocalCapacity, -1));
}

NATIVE(void, errors, jobjectArray strings) {
    jint buffer[4];
    jintArray ints = JNI(NewIntArray, 2);
    JNINativeMethod plain = {"holds", "(Ljava/lang/Object;)Z", buffer}, absent = {"absent", "(I)V", buffer};
    FAILS_SAYING(JNI(FindClass, "no/Such"));
    FAILS(JNI(FindClass, "java.lang.String"));
    FAILS(JNI(GetMethodID, self, "main", "([Ljava/lang/String;)V"));
    FAILS(JNI(GetFieldID, self, "absent", "I"));
    FAILS(JNI(GetStaticFieldID, self, "absent", "I"));
    FAILS_SAYING(JNI(AllocObject, JNI(FindClass, "java/lang/Number")));
    FAILS_SAYING(JNI(NewIntArray, -1));
    FAILS_SAYING(JNI(GetIntArrayRegion, ints, 1, 2, buffer));
    FAILS_SAYING(JNI(SetIntArrayRegion, ints, 0, -1, buffer));
    FAILS_SAYING(JNI(GetObjectArrayElement, strings, 2));
    FAILS_SAYING(JNI(SetObjectArrayElement, strings, 1, self));
    FAILS_SAYING(JNI(RegisterNatives, self, &plain, 1));
    FAILS(JNI(RegisterNatives, self, &absent, 1));
    FAILS(JNI(MonitorExit, ints));

    JNI(ThrowNew, JNI(FindClass, "java/lang/IllegalStateException"), "first");
    JNI(DeleteLocalRef, JNI(NewStringUTF, "cleaning up"));
    jobject first = caught(env);
    FAILS_SAYING(JNI(Throw, first));
}

NATIVE(jobject, reflect, jobject member, jboolean is_field) {
    jclass type = JNI(FindClass, "NativeFunctions$Values");
    if (is_field) return JNI(ToReflectedField, type, JNI(FromReflectedField, member), JNI_FALSE);
    return JNI(ToReflectedMethod, type, JNI(FromReflectedMethod, member), JNI_FALSE);
}

NATIVE(jobject, buffers, jobject direct, jobject on_heap) {
    say(env, "buffers", "%ld %ld %d", (long) JNI(GetDirectBufferCapacity, direct),
        (long) JNI(GetDirectBufferCapacity, on_heap), !JNI(GetDirectBufferAddress, on_heap));
    static char copy[5];
    memcpy(copy, (char *) JNI(GetDirectBufferAddress, direct) + 3, sizeof copy);
    return JNI(NewDirectByteBuffer, copy, sizeof copy);
}

NATIVE(jclass, define, jobject loader, jbyteArray bytes) {
    jbyte *elements = JNI(GetByteArrayElements, bytes, NULL);
    FAILS(JNI(DefineClass, "Other", loader, elements, JNI(GetArrayLength, bytes)));
    jclass defined = JNI(DefineClass, NULL, loader, elements, JNI(GetArrayLength, bytes));
    JNI(ReleaseByteArrayElements, bytes, elements, JNI_ABORT);
    return defined;
}

static jboolean holds(JNIEnv *env, jclass self, jobject lock) {
    return JNI(CallStaticBooleanMethod, self, JNI(GetStaticMethodID, self, "holds", "(Ljava/lang/Object;)Z"), lock);
}

static JavaVM *vm;

static void *lock_and_detach(void *lock) {
    JNIEnv *env, *again;
    jint before = (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_6);
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **) &env, NULL);
    jint unknown = (*vm)->GetEnv(vm, (void **) &again, 0x00010003);
    (*vm)->GetEnv(vm, (void **) &again, JNI_VERSION_1_6);
    say(env, "GetEnv", "%d %d %d", before, unknown, again == env);
    jclass self = JNI(FindClass, "NativeFunctions");
    JNI(CallStaticVoidMethod, self, JNI(GetStaticMethodID, self, "describeThread", "()V"));
    JNI(MonitorEnter, lock);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(void, monitors, jobject lock) {
    JNI(MonitorEnter, lock);
    jboolean inside = holds(env, self, lock);
    JNI(MonitorExit, lock);
    say(env, "monitor", "%d %d", inside, holds(env, self, lock));

    JNI(GetJavaVM, &vm);
    say(env, "detach under Java frames", "%d", (*vm)->DetachCurrentThread(vm));
    pthread_t thread;
    jobject global = JNI(NewGlobalRef, lock);
    if (pthread_create(&thread, NULL, lock_and_detach, global) == 0) pthread_join(thread, NULL);
    JNI(DeleteGlobalRef, global);
}

static jint twice(JNIEnv *env, jclass self, jint x) { return 2 * x; }

NATIVE(void, register, jboolean on) {
    JNINativeMethod method = {"registered", "(I)I", twice};
    if (on) JNI(RegisterNatives, self, &method, 1);
    else JNI(UnregisterNatives, self);
}

NATIVE(jint, over_1loaded___3I, jintArray x) { return 1; }
NATIVE(jint, over_1loaded__Ljava_lang_String_2, jstring x) { return 2; }
NATIVE(jboolean, untidyBoolean) { return 4; }
NATIVE(jboolean, locked) { return holds(env, self, self); }
