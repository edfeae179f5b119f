//! HotSpot's flags that have no row in the table, so that start scripts written for it still run.
//!
//! A flag leaves these lists when it gets a row. Each list is one string, not an array, so that the
//! executable has no pointers to relocate at start.

use super::{Kind, Value};

/// Why a HotSpot flag has no row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    /// It tunes or selects a part of HotSpot that Tenure does not have.
    Meaningless,
    /// A user would notice that it does nothing.
    NotImplemented,
}

const LISTS: [(Reason, Kind, &str); 8] = [
    (
        Reason::Meaningless,
        Kind::Switch,
        "AOTClassLinking AggressiveHeap AllowParallelDefineClass AllowUserSignalHandlers
        AlwaysActAsServerClassMachine AlwaysLockClassLoader AlwaysPreTouch AutoCreateSharedArchive
        CICompilerCountPerCPU CheckJNICalls ClassUnloading ClassUnloadingWithConcurrentMark CompactStrings
        CreateCoredumpOnCrash DebugNonSafepoints DisableAttachMechanism DisplayVMOutputToStderr
        DisplayVMOutputToStdout DoEscapeAnalysis DontCompileHugeMethods EliminateAllocations EliminateLocks
        EnableContended EnableDynamicAgentLoading ErrorFileToStderr ErrorFileToStdout
        ExplicitGCInvokesConcurrent ExtensiveErrorReports FlightRecorder G1PeriodicGCInvokesConcurrent
        G1UseAdaptiveIHOP Inline MaxFDLimit MethodFlushing NeverActAsServerClassMachine
        OmitStackTraceInFastThrow OptimizeFill OptimizeStringConcat ParallelRefProcBalancingEnabled
        ParallelRefProcEnabled PerfDisableSharedMem PreserveFramePointer PrintWarnings
        RangeCheckElimination ResizePLAB RestrictContended ScavengeBeforeFullGC
        SegmentedCodeCache ShowMessageBoxOnError ShrinkHeapInSteps TieredCompilation
        UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseAES UseAESIntrinsics UseAdaptiveSizePolicy
        UseBiasedLocking UseCodeCacheFlushing UseCompactObjectHeaders UseCompressedClassPointers
        UseCompressedOops UseCondCardMark UseContainerSupport UseCountedLoopSafepoints
        UseDynamicNumberOfCompilerThreads UseDynamicNumberOfGCThreads UseFMA UseFastJNIAccessors UseG1GC
        UseGCOverheadLimit UseLargePages UseLoopPredicate UseNUMA UseNUMAInterleaving UseOnStackReplacement
        UseParallelGC UsePerfData UseSHA UseSerialGC UseSharedSpaces UseShenandoahGC UseSignalChaining
        UseStringDeduplication UseSuperWord UseThreadPriorities UseTransparentHugePages UseTypeProfile UseZGC
        VerifySharedSpaces ZGenerational ZProactive ZUncommit",
    ),
    (
        Reason::Meaningless,
        Kind::Integer,
        "AdaptiveSizePolicyWeight AllocatePrefetchDistance AllocatePrefetchStyle AutoBoxCacheMax
        BiasedLockingStartupDelay CICompilerCount CompileThreshold CompilerThreadStackSize
        CompressedClassSpaceSize ConcGCThreads ContendedPaddingWidth FreqInlineSize G1ConcRefinementThreads
        G1HeapRegionSize G1HeapWastePercent G1MaxNewSizePercent G1MixedGCCountTarget
        G1MixedGCLiveThresholdPercent G1NewSizePercent G1PeriodicGCInterval G1RSetUpdatingPauseTimePercent
        G1ReservePercent GCHeapFreeLimit GCPauseIntervalMillis GCTimeLimit GCTimeRatio
        GuaranteedSafepointInterval HeapBaseMinAddress InitialCodeCacheSize InitialSurvivorRatio
        InitiatingHeapOccupancyPercent InlineSmallCode LargePageSizeInBytes LockingMode LoopStripMiningIter
        LoopUnrollLimit MarkStackSize MarkStackSizeMax MaxGCMinorPauseMillis MaxGCPauseMillis
        MaxHeapFreeRatio MaxInlineLevel MaxInlineSize MaxNodeLimit MaxTrivialSize MinHeapFreeRatio
        MinHeapSize NonNMethodCodeHeapSize NonProfiledCodeHeapSize OldPLABSize OldSize ParallelGCThreads
        PerMethodTrapLimit ProfiledCodeHeapSize SoftMaxHeapSize StackShadowPages
        StringDeduplicationAgeThreshold ThreadPriorityPolicy Tier3CompileThreshold Tier3InvocationThreshold
        Tier4CompileThreshold Tier4InvocationThreshold TieredStopAtLevel TrimNativeHeapInterval
        TypeProfileLevel TypeProfileWidth UseAVX UseSSE VMThreadStackSize YoungPLABSize ZUncommitDelay",
    ),
    (
        Reason::Meaningless,
        Kind::Decimal,
        "CompileThresholdScaling G1PeriodicGCSystemLoadThreshold ZAllocationSpikeTolerance
        ZCollectionInterval ZFragmentationLimit",
    ),
    (
        Reason::Meaningless,
        Kind::Text,
        "AOTCache AOTCacheOutput AOTConfiguration AOTMode ArchiveClassesAtExit CompilationMode CompileCommand
        CompileCommandFile CompileOnly FlightRecorderOptions MetaspaceReclaimPolicy SharedArchiveFile
        SharedClassListFile ShenandoahGCHeuristics ShenandoahGCMode",
    ),
    (
        Reason::NotImplemented,
        Kind::Switch,
        "AlwaysTenure CrashOnOutOfMemoryError ExitOnOutOfMemoryError HeapDumpAfterFullGC HeapDumpBeforeFullGC
        NeverTenure PrintClassHistogram PrintCodeCache PrintCommandLineFlags
        PrintConcurrentLocks PrintFlagsFinal PrintFlagsInitial PrintGCDetails
        PrintVMOptions StackTraceInThrowable StartAttachListener",
    ),
    (
        Reason::NotImplemented,
        Kind::Integer,
        "MaxRAM MinTLABSize
        ObjectAlignmentInBytes ReservedCodeCacheSize",
    ),
    (Reason::NotImplemented, Kind::Decimal, "InitialRAMPercentage MaxRAMPercentage MinRAMPercentage"),
    (
        Reason::NotImplemented,
        Kind::Text,
        "DumpLoadedClassList ErrorFile HeapDumpPath NativeMemoryTracking OnError OnOutOfMemoryError
        StartFlightRecording",
    ),
];

/// The flags that libraries read to learn how a VM lays out objects and collects them, with the values that
/// describe Tenure whatever the command line asks for.
pub(super) const FIXED: [(&str, Value); 10] = [
    ("CompactStrings", Value::Switch(true)),
    ("ObjectAlignmentInBytes", Value::Integer(8)),
    ("UseCompactObjectHeaders", Value::Switch(true)),
    ("UseCompressedClassPointers", Value::Switch(true)),
    ("UseCompressedOops", Value::Switch(true)),
    ("UseG1GC", Value::Switch(false)),
    ("UseParallelGC", Value::Switch(false)),
    ("UseSerialGC", Value::Switch(true)),
    ("UseShenandoahGC", Value::Switch(false)),
    ("UseZGC", Value::Switch(false)),
];

/// Every flag that is accepted and then has no effect.
pub(super) fn all() -> impl Iterator<Item = (&'static str, Kind, Reason)> {
    LISTS.into_iter().flat_map(|(reason, kind, names)| {
        names.split_ascii_whitespace().map(move |name| (name, kind, reason))
    })
}
