//! The flag table. A row gives a flag its field, default, range, help text and management view.
//!
//! A row reads `Name as field: type = default`, then optionally `, in range`, `, times unit` (the
//! field holds the written value times the unit) and `, diagnostic`. A flag of type [`Toggle`] or [`Text`]
//! can also be set through `HotSpotDiagnosticMXBean`.

use super::value::{KIB, MIB, Text, Toggle};

flags! {
    /// Largest size of the Java heap in bytes (-Xmx); 0 chooses by the machine's memory.
    MaxHeapSize as max_heap_size: usize = 0;
    /// Size of the Java heap at start in bytes (-Xms); 0 starts small.
    InitialHeapSize as initial_heap_size: usize = 0;
    /// Size of the young generation at start in bytes (-Xmn); 0 starts small.
    NewSize as new_size: usize = 0;
    /// Largest size of the young generation in bytes (-Xmn); 0 follows NewRatio.
    MaxNewSize as max_new_size: usize = 0;
    /// The old generation's limit, as a multiple of the young generation's.
    NewRatio as new_ratio: usize = 2;
    /// Eden's size, as a multiple of one survivor space's.
    SurvivorRatio as survivor_ratio: usize = 8, in 1..=u32::MAX;
    /// The age at which the first young collection promotes; later ones adapt it.
    InitialTenuringThreshold as initial_tenuring_threshold: u8 = 7, in 0..=16;
    /// Young collections an object survives before it is promoted; 16 never promotes by age.
    MaxTenuringThreshold as max_tenuring_threshold: u8 = 15, in 0..=16;
    /// The percentage of a survivor space above which objects are promoted sooner.
    TargetSurvivorRatio as target_survivor_ratio: usize = 50, in 0..=100;
    /// Give each thread a buffer of its own to allocate from.
    UseTLAB as use_tlab: bool = true;
    /// Size of a thread's first allocation buffer in bytes; 0 starts small.
    TLABSize as tlab_size: usize = 0;
    /// Size a thread's allocation buffers by how fast it allocates.
    ResizeTLAB as resize_tlab: bool = true;
    /// Objects of at least this many bytes are allocated in the old generation; 0 turns it off.
    PretenureSizeThreshold as pretenure_size_threshold: usize = 0;
    /// Milliseconds an unused soft reference lives, for each free MiB of heap.
    SoftRefLRUPolicyMSPerMB as soft_ref_lru_policy_ms_per_mb: u64 = 1000;
    /// The young generation shrinks while its collections take more milliseconds than this.
    MaxGCPauseMillis as max_gc_pause_millis: u64 = 200, in 1..=u64::MAX;
    /// Most threads that work in a collection's pause; 0 chooses by the processors.
    ParallelGCThreads as parallel_gc_threads: usize = 0, in 0..=1024;
    /// Mark and sweep a large old generation beside the program, rather than compact it in a pause.
    UseConcurrentMarking as use_concurrent_marking: bool = true;
    /// Let compiled code allocate in old where its objects keep surviving, unless young has been given a size.
    UseSitePretenuring as use_site_pretenuring: bool = true;
    /// Collect when the program has gone quiet, and give free memory back to the system.
    CollectWhenIdle as collect_when_idle: bool = true;
    /// Keep the heap and native memory together under the container's limit, and under MaxRAM unless -Xmx is above that.
    UseMemoryBudget as use_memory_budget: bool = true;
    /// Make System.gc() do nothing.
    DisableExplicitGC as disable_explicit_gc: bool = false;

    /// Explain an uncaught OutOfMemoryError or StackOverflowError on stderr.
    Autopsy as autopsy: bool = true;
    /// Explain an OutOfMemoryError that the program catches, too.
    AutopsyOfCaughtErrors as autopsy_of_caught_errors: Toggle = Toggle::new(false);
    /// End with status 3 instead of throwing the first OutOfMemoryError.
    ExitOnOutOfMemoryError as exit_on_out_of_memory_error: bool = false;
    /// Write a heap dump at the first OutOfMemoryError.
    HeapDumpOnOutOfMemoryError as heap_dump_on_out_of_memory_error: Toggle = Toggle::new(false);
    /// The file or directory for that dump, with %p for the process id; if not given, ./java_pid%p.hprof.
    HeapDumpPath as heap_dump_path: Text = Text::default();
    /// The level of gzip for that dump; 0 leaves it as it is.
    HeapDumpGzipLevel as heap_dump_gzip_level: u32 = 0, in 0..=9;
    /// Shell commands to run at the first OutOfMemoryError, with ; between them and %p for the process id.
    OnOutOfMemoryError as on_out_of_memory_error: &'static str = "";

    /// Stack size of a Java thread (-Xss): KiB on the command line, bytes in the VM.
    ThreadStackSize as thread_stack_size: usize = MIB, in 0..=MIB, times KIB;
    /// Let a thread that shares no locks take them without atomic instructions.
    UseBiasedLocking as use_biased_locking: bool = true;
    /// Most frames in an exception's stack trace; 0 keeps them all.
    MaxJavaStackTraceDepth as max_java_stack_trace_depth: usize = 1024, in 0..=i32::MAX / 2;
    /// Most bytes in direct buffers; if not given, the heap's maximum.
    MaxDirectMemorySize as max_direct_memory_size: usize = 0, in 0..=i64::MAX;
    /// Bytes of class metadata at which the first collection unloads classes.
    MetaspaceSize as metaspace_size: usize = 21 * MIB;
    /// Most bytes of class metadata; 0 sets no limit.
    MaxMetaspaceSize as max_metaspace_size: usize = 0;
    /// Least percentage of the metaspace's high-water mark that a full collection leaves free.
    MinMetaspaceFreeRatio as min_metaspace_free_ratio: u8 = 40, in 0..=99;
    /// Greatest percentage of the metaspace's high-water mark that a full collection leaves free.
    MaxMetaspaceFreeRatio as max_metaspace_free_ratio: u8 = 70, in 0..=100;
    /// Interned strings that the string table has room for at start, and never shrinks below.
    StringTableSize as string_table_size: usize = 1024, in 128..=16 * MIB;
    /// Print the string table's size and capacity at exit.
    PrintStringTableStatistics as print_string_table_statistics: bool = false;
    /// Let compiled code allocate an object only where it escapes.
    DoEscapeAnalysis as do_escape_analysis: bool = true;
    /// Print each allocation that escape analysis removes.
    PrintEliminateAllocations as print_eliminate_allocations: bool = false;
    /// Most bytes that one compilation takes. A larger method is optimised less, or stays interpreted.
    MaxCompilerMemory as max_compiler_memory: usize = 64 * MIB, in 65_536..=2048 * MIB;
    /// Most bytes of machine code; more than the default changes nothing.
    ReservedCodeCacheSize as reserved_code_cache_size: usize = 128 * MIB, in 262_144..=2048 * MIB;
    /// Most bytes from Unsafe.allocateMemory, direct buffers included; 0 sets no limit.
    MaxUnsafeMemorySize as max_unsafe_memory_size: usize = 0;
    /// Most bytes in the cache's directory; what was used least recently goes first.
    MaxCacheSize as max_cache_size: usize = 1024 * MIB;

    /// Take memory and processors from the container's limits, not from the whole machine.
    UseContainerSupport as use_container_support: bool = true;
    /// Bytes of memory that the percentages apply to; 0 asks the system.
    MaxRAM as max_ram: usize = 0;
    /// The heap's limit without -Xmx, as a percentage of memory; it is at least 126 MiB.
    MaxRAMPercentage as max_ram_percentage: f64 = 25.0, in 0..=100;
    /// The heap's limit on a small machine: one where this percentage of memory is under 125 MiB.
    MinRAMPercentage as min_ram_percentage: f64 = 50.0, in 0..=100;
    /// The heap's size at start without -Xms, as a percentage of memory; 0 starts small.
    InitialRAMPercentage as initial_ram_percentage: f64 = 0.0, in 0..=100;
    /// Processors that the VM reports and plans for; 0 or less asks the system.
    ActiveProcessorCount as active_processor_count: i32 = -1;
    /// Raise the soft limit on open files to the hard one.
    MaxFDLimit as max_fd_limit: bool = true;
    /// The greatest int that Integer.valueOf caches; if not given, 127.
    AutoBoxCacheMax as auto_box_cache_max: i32 = 128, in 0..=i32::MAX;

    /// Say in a NullPointerException's message which value was null.
    ShowCodeDetailsInExceptionMessages as show_code_details_in_exception_messages: bool = true;
    /// Keep a string in one byte for each character, if it has only Latin-1.
    CompactStrings as compact_strings: bool = true;
    /// Give @Contended fields and classes cache lines of their own.
    EnableContended as enable_contended: bool = true;
    /// Obey @Contended only in the JDK.
    RestrictContended as restrict_contended: bool = true;
    /// Bytes of padding on each side of what is @Contended; a multiple of 8.
    ContendedPaddingWidth as contended_padding_width: i32 = 128, in 0..=8192;
    /// Show the frames of lambda forms and hidden classes in an exception's stack trace.
    ShowHiddenFrames as show_hidden_frames: bool = false;
    /// Verify classes of every loader but the boot loader (-Xverify).
    BytecodeVerificationRemote as bytecode_verification_remote: bool = true;
    /// Verify the boot loader's classes too (-Xverify:all).
    BytecodeVerificationLocal as bytecode_verification_local: bool = false;
    /// Compile hot methods (-Xint turns it off).
    UseCompiler as use_compiler: bool = true;
    /// Interpret a method until it is hot (-Xcomp turns it off).
    UseInterpreter as use_interpreter: bool = true;
    /// Go on running a method while it is being compiled (-Xbatch turns it off).
    BackgroundCompilation as background_compilation: bool = true;
    /// Vectorise loops.
    UseSuperWord as use_super_word: bool = true;
    /// The most bytes in a vector: 64 allows AVX-512, and 32 AVX2.
    MaxVectorSize as max_vector_size: u32 = 64;
    /// What the compiler does with some methods: exclude, compileonly, inline, dontinline or blackhole,Class::method.
    CompileCommand as compile_command: &'static str = "";
    /// A file with such a command on each line.
    CompileCommandFile as compile_command_file: &'static str = "";
    /// Compile only the methods that these patterns match, with commas between them.
    CompileOnly as compile_only: &'static str = "";
    /// Leave SIGHUP, SIGINT, SIGQUIT and SIGTERM alone (-Xrs).
    ReduceSignalUsage as reduce_signal_usage: bool = false;

    /// Publish the counters that jps and jstat read, in /tmp/hsperfdata_USER.
    UsePerfData as use_perf_data: bool = true;
    /// The same as -XX:-UsePerfData.
    PerfDisableSharedMem as perf_disable_shared_mem: bool = false;
    /// Keep out jcmd and every other tool that attaches.
    DisableAttachMechanism as disable_attach_mechanism: bool = false;
    /// Listen for tools from the start, so that they need not send SIGQUIT; -Xrs implies it.
    StartAttachListener as start_attach_listener: bool = false;
    /// Start the JMX agent before the program; any -Dcom.sun.management property implies it.
    ManagementServer as management_server: bool = false;
    /// On SIGQUIT, also list the java.util.concurrent locks that each thread holds.
    PrintConcurrentLocks as print_concurrent_locks: Toggle = Toggle::new(false);
    /// On SIGQUIT, also count the live objects by class.
    PrintClassHistogram as print_class_histogram: Toggle = Toggle::new(false);

    /// Print a line for each compilation.
    PrintCompilation as print_compilation: bool = false;
    /// Name compiled code for `perf`, in /tmp/perf-PID.map.
    WritePerfMap as write_perf_map: bool = false;
    /// Print a line for each collection (-verbose:gc).
    PrintGC as print_gc: Toggle = Toggle::new(false);
    /// Print the spaces at each collection and at the end (-Xlog:gc*).
    PrintGCDetails as print_gc_details: bool = false;
    /// Print the survivors' ages at each young collection (-Xlog:gc+age=trace).
    PrintTenuringDistribution as print_tenuring_distribution: bool = false;
    /// Print a line for each class loaded or unloaded (-verbose:class).
    TraceClassLoading as trace_class_loading: Toggle = Toggle::new(false);
    /// At start, print every flag with its value and where that comes from.
    PrintFlagsFinal as print_flags_final: bool = false;
    /// At start, print the flags that options have set and the sizes that the VM has chosen.
    PrintCommandLineFlags as print_command_line_flags: bool = false;
    /// Warn of options that are ignored.
    PrintWarnings as print_warnings: bool = true;
    /// Skip unknown VM options instead of refusing to start.
    IgnoreUnrecognizedVMOptions as ignore_unrecognized_vm_options: bool = false;

    /// Collect at every Nth allocation; 0 turns it off.
    StressGcEvery as stress_gc_every: u32 = 0, diagnostic;
    /// Use every thread in every collection, and mark the old generation concurrently over and over.
    StressCollector as stress_collector: bool = false, diagnostic;
    /// Deoptimise compiled frames at random.
    StressDeopt as stress_deopt: bool = false, diagnostic;
    /// Serialise every compilation and install it from the bytes.
    StressCodeSerialization as stress_code_serialization: bool = false, diagnostic;
    /// Check the whole heap before and after each collection.
    VerifyHeap as verify_heap: bool = false, diagnostic;
    /// Check the compiler's IR after each pass.
    VerifyIR as verify_ir: bool = false, diagnostic;
    /// Print the optimised IR of each compilation.
    PrintIR as print_ir: bool = false, diagnostic;
    /// Let compiled code find a null reference by the fault that using it causes.
    ImplicitNullChecks as implicit_null_checks: bool = true, diagnostic;
    /// Generate code with Cranelift even where there is a better back end.
    UseCranelift as use_cranelift: bool = false, diagnostic;
    /// Let the compiler use its faster forms of library methods.
    UseIntrinsics as use_intrinsics: bool = true, diagnostic;
}
