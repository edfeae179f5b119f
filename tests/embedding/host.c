/* Embeds the libjvm.so in argv[1], and prints what happens. argv[2] is the way to end: destroy or exit. */

#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static JavaVM *vm;
static jclass guest;
static atomic_long calls;
static char *guarded_page;

static jint twice(JNIEnv *env, jclass class, jint value) {
    calls++;
    return 2 * value;
}

static void on_exit_call(jint status) {
    printf("exit hook %d\n", status);
}

/* Faults on purpose, as the runtimes of other languages do. */
static void on_fault(int signal, siginfo_t *info, void *context) {
    if (info->si_addr != guarded_page) _exit(99);
    mprotect(guarded_page, 1, PROT_READ | PROT_WRITE);
}

static void call(JNIEnv *env, const char *name) {
    (*env)->CallStaticVoidMethod(env, guest, (*env)->GetStaticMethodID(env, guest, name, "()V"));
}

static void *visit(void *unused) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_10, "visitor", NULL};
    printf("before attaching %d\n", (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_10));
    printf("attach %d\n", (*vm)->AttachCurrentThread(vm, (void **) &env, &arguments));
    call(env, "describe");
    printf("detach %d\n", (*vm)->DetachCurrentThread(vm));
    return NULL;
}

static void use(JNIEnv *env) {
    guest = (*env)->NewGlobalRef(env, (*env)->FindClass(env, "Guest"));
    JNINativeMethod native = {"twice", "(I)I", twice};
    (*env)->RegisterNatives(env, guest, &native, 1);
    call(env, "report");
    call(env, "describe");
    jlong sum = (*env)->CallStaticLongMethod(env, guest, (*env)->GetStaticMethodID(env, guest, "work", "()J"));
    printf("work %ld\n", (long) sum);

    (*env)->CallStaticIntMethod(env, guest, (*env)->GetStaticMethodID(env, guest, "recurse", "(I)I"), 0);
    jthrowable thrown = (*env)->ExceptionOccurred(env);
    (*env)->ExceptionClear(env);
    jclass overflow = (*env)->FindClass(env, "java/lang/StackOverflowError");
    printf("overflow %d\n", thrown && (*env)->IsInstanceOf(env, thrown, overflow));

    *(volatile char *) guarded_page = 5;
    printf("after a fault %d\n", *guarded_page);

    pthread_t visitor;
    pthread_create(&visitor, NULL, visit, NULL);
    pthread_join(visitor, NULL);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    /* Without -pie, the C heap then reaches into the VM's range wherever it starts. */
    sbrk(128 << 20);
    guarded_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);

    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) return fprintf(stderr, "%s\n", dlerror()), 1;
    typeof(JNI_GetDefaultJavaVMInitArgs) *defaults = dlsym(library, "JNI_GetDefaultJavaVMInitArgs");
    typeof(JNI_CreateJavaVM) *create = dlsym(library, "JNI_CreateJavaVM");
    typeof(JNI_GetCreatedJavaVMs) *created = dlsym(library, "JNI_GetCreatedJavaVMs");

    JNIEnv *env, *second_env;
    JavaVM *second;
    jsize count;
    JavaVMOption options[] = {
        {"-Djava.class.path=."}, {"-Dgreeting=hello"}, {"-Xmx32m"}, {"exit", on_exit_call}, {"-Xnonsense"},
    };
    JavaVMInitArgs arguments = {0x7FFF0000, sizeof options / sizeof *options, options, JNI_FALSE};
    printf("future version %d\n", create(&vm, (void **) &env, &arguments));
    arguments.version = JNI_VERSION_10;
    printf("defaults %d\n", defaults(&arguments));
    printf("unknown option %d\n", create(&vm, (void **) &env, &arguments));
    created(&second, 1, &count);
    printf("VMs %d\n", count);

    arguments.ignoreUnrecognized = JNI_TRUE;
    printf("create %d\n", create(&vm, (void **) &env, &arguments));
    created(&second, 1, &count);
    printf("VMs %d, the same %d\n", count, second == vm);
    printf("create again %d\n", create(&second, (void **) &second_env, &arguments));
    use(env);

    if (strcmp(argv[2], "exit") == 0) call(env, "exit");
    call(env, "leaveThreads");
    printf("destroy %d\n", (*vm)->DestroyJavaVM(vm));
    usleep(50000);
    long calls_at_end = calls;
    usleep(50000);
    printf("daemon stopped %d\n", calls - calls_at_end <= 1);
    created(&second, 1, &count);
    printf("VMs %d\n", count);
    printf("create after destroy refused %d\n", create(&second, (void **) &second_env, &arguments) != JNI_OK);
    return 0;
}
