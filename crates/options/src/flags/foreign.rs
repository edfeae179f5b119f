//! HotSpot's flags that have no row in the table, so that start scripts written for it still run.
//!
//! A flag leaves these lists when it gets a row. Each list is one string, not an array, so that the
//! executable has no pointers to relocate at start.

use std::fmt;

use super::{Kind, Value};

/// Why a HotSpot flag has no row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// It tunes or selects a part of HotSpot that Tenure does not have.
    Meaningless,
    /// A user would notice that it does nothing.
    NotImplemented,
    /// HotSpot has given it up too. The text says what took its place.
    Obsolete(&'static str),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Meaningless => "means nothing here",
            Self::NotImplemented => "not implemented: a warning says so",
            Self::Obsolete(successor) => successor,
        })
    }
}

const LISTS: &[(Reason, Kind, &str)] = &[
    (
        Reason::Meaningless,
        Kind::Switch,
        "AOTClassLinking AdjustStackSizeForTLS AggressiveHeap AlignVector AllowArchivingWithJavaAgent
        AllowParallelDefineClass AllowRedefinitionToAddDeleteMethods AllowUserSignalHandlers
        AllowVectorizeOnDemand AlwaysActAsServerClassMachine AlwaysCompileLoopMethods AlwaysLockClassLoader
        AlwaysPreTouch AlwaysRestoreFPU AutoCreateSharedArchive BlockLayoutByFrequency
        BlockLayoutRotateLoops C1OptimizeVirtualCallProfiling C1ProfileBranches C1ProfileCalls
        C1ProfileCheckcasts C1ProfileInlinedCalls C1ProfileVirtualCalls C1UpdateMethodData
        CICompilerCountPerCPU CheckJNICalls ClassUnloadingWithConcurrentMark ClipInlining
        CreateCoredumpOnCrash CriticalJNINatives DebugNonSafepoints
        DisplayVMOutputToStderr DisplayVMOutputToStdout DoReserveCopyInSuperWord
        DontCompileHugeMethods DontYieldALot EagerXrunInit EliminateAutoBox
        EliminateLocks EliminateNestedLocks EnableDynamicAgentLoading EnableJVMCI
        ErrorFileToStderr ErrorFileToStdout EstimateArgEscape ExecutingUnitTests
        ExplicitGCInvokesConcurrent ExtensiveErrorReports FilterSpuriousWakeups FlightRecorder
        ForceTimeHighResolution G1PeriodicGCInvokesConcurrent G1UseAdaptiveConcRefinement G1UseAdaptiveIHOP
        G1UsePreventiveGC IgnoreEmptyClassPaths IncrementalInline Inline InlineSynchronizedMethods
        LoadExecStackDllInVMThread LoopUnswitching MethodFlushing NUMAStats
        NeverActAsServerClassMachine OmitStackTraceInFastThrow OptimizeFill OptimizePtrCompare
        OptimizeStringConcat OptoBundling OptoRegScheduling OptoScheduling PSChunkLargeArrays
        ParallelRefProcBalancingEnabled ParallelRefProcEnabled PartialPeelAtUnsignedTests PartialPeelLoop
        PerfAllowAtExitRegistration PerfBypassFileSystemCheck
        PreferContainerQuotaForCPUCount PreferInterpreterNativeStubs PreserveAllAnnotations
        PreserveFramePointer ProfileExceptionHandlers ProfileInterpreter
        RangeCheckElimination ReassociateInvariants RecordDynamicDumpInfo ReduceBulkZeroing
        ReduceFieldZeroing ReduceInitialCardMarks RelaxAccessControlCheck RequireSharedSpaces ResizePLAB
        RestoreMXCSROnJNICalls RestrictReservedStack RewriteBytecodes
        RewriteFrequentPairs ScavengeBeforeFullGC SegmentedCodeCache ShowMessageBoxOnError
        ShrinkHeapInSteps SplitIfBlocks SuperWordLoopUnrollAnalysis SuperWordReductions TLABStats
        ThreadPriorityVerbose TieredCompilation TimeLinearScan TrapBasedNullChecks TrapBasedRangeChecks
        TrustFinalNonStaticFields UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseAES
        UseAESIntrinsics UseAdaptiveGenerationSizePolicyAtMajorCollection
        UseAdaptiveGenerationSizePolicyAtMinorCollection UseAdaptiveNUMAChunkSizing
        UseAdaptiveSizeDecayMajorGCCost UseAdaptiveSizePolicy UseAdaptiveSizePolicyFootprintGoal
        UseAdaptiveSizePolicyWithSystemGC UseAddressNop UseBASE64Intrinsics UseBMI1Instructions
        UseBMI2Instructions UseBimorphicInlining UseCLMUL UseCMoveUnconditionally
        UseCodeAging UseCodeCacheFlushing UseCompactObjectHeaders UseCompressedClassPointers
        UseCompressedOops UseCondCardMark UseContainerCpuShares UseCountLeadingZerosInstruction
        UseCountTrailingZerosInstruction UseCountedLoopSafepoints UseCounterDecay UseDivMod
        UseDynamicNumberOfCompilerThreads UseDynamicNumberOfGCThreads UseEmptySlotsInSupers UseFMA
        UseFPUForSpilling UseFastJNIAccessors UseFastStosb UseFastUnorderedTimeStamps UseG1GC
        UseGCOverheadLimit UseHeavyMonitors UseHugeTLBFS UseInlineCaches UseJVMCICompiler UseJumpTables
        UseLargePages UseLargePagesIndividualAllocation UseLinuxPosixThreadCPUClocks UseLoopCounter
        UseLoopInvariantCodeMotion UseLoopPredicate UseMaximumCompactionOnSystemGC UseNUMA
        UseNUMAInterleaving UseNewLongLShift UseNotificationThread UseOnStackReplacement
        UseOnlyInlinedBimorphic UseOprofile UseOptoBiasInlining UsePSAdaptiveSurvivorSizePolicy
        UseParallelGC UsePopCountInstruction UseProfiledLoopPredicate UseRTMDeopt UseRTMLocking
        UseSHA UseSHM UseSSE42Intrinsics UseSerialGC UseSharedSpaces UseShenandoahGC UseSignalChaining
        UseStoreImmI16 UseStringDeduplication UseSubwordForMaxVector UseSystemMemoryBarrier
        UseThreadPriorities UseTransparentHugePages UseTypeProfile UseTypeSpeculation
        UseUnalignedLoadStores UseVectorCmov UseXMMForArrayCopy UseXMMForObjInit UseXmmI2D UseXmmI2F
        UseXmmLoadAndClearUpper UseXmmRegToRegMoveAll UseZGC VerifySharedSpaces ZCollectionIntervalOnly
        ZGenerational ZProactive ZUncommit ZeroTLAB",
    ),
    (
        Reason::Meaningless,
        Kind::Integer,
        "AdaptiveSizeDecrementScaleFactor AdaptiveSizeMajorGCDecayTimeScale
        AdaptiveSizePolicyCollectionCostMargin AdaptiveSizePolicyInitializingSteps
        AdaptiveSizePolicyOutputInterval AdaptiveSizePolicyWeight AdaptiveSizeThroughPutPolicy
        AdaptiveTimeWeight AliasLevel AllocateInstancePrefetchLines AllocatePrefetchDistance
        AllocatePrefetchInstr AllocatePrefetchLines AllocatePrefetchStepSize AllocatePrefetchStyle
        ArchiveRelocationMode ArrayCopyLoadStoreMaxElem AsyncLogBufferSize BCEATraceLevel
        BaseFootPrintEstimate BiasedLockingBulkRebiasThreshold BiasedLockingBulkRevokeThreshold
        BiasedLockingDecayTime BiasedLockingStartupDelay BlockLayoutMinDiamondPercentage C1InlineStackLimit
        C1MaxInlineLevel C1MaxInlineSize C1MaxRecursiveInlineLevel C1MaxTrivialSize CICompilerCount
        CodeCacheExpansionSize CompileThreshold CompilerThreadPriority CompilerThreadStackSize
        CompressedClassSpaceSize ConcGCThreads ConditionalMoveLimit
        EliminateAllocationArraySizeLimit ErrorLogTimeout FreqInlineSize G1ConcRSHotCardLimit
        G1ConcRSLogCacheSize G1ConcRefinementGreenZone G1ConcRefinementRedZone
        G1ConcRefinementServiceIntervalMillis G1ConcRefinementThreads G1ConcRefinementThresholdStep
        G1ConcRefinementYellowZone G1ConfidencePercent G1HeapRegionSize G1HeapWastePercent
        G1MaxNewSizePercent G1MixedGCCountTarget G1MixedGCLiveThresholdPercent G1NewSizePercent
        G1NumCollectionsKeepPinned G1OldCSetRegionThresholdPercent G1PeriodicGCInterval G1RSetRegionEntries
        G1RSetSparseRegionEntries G1RSetUpdatingPauseTimePercent G1RefProcDrainInterval G1ReservePercent
        G1SATBBufferEnqueueingThresholdPercent G1SATBBufferSize G1UpdateBufferSize GCCardSizeInBytes
        GCDrainStackTargetSize GCHeapFreeLimit GCLockerEdenExpansionPercent GCLockerRetryAllocationCount
        GCPauseIntervalMillis GCTimeLimit GCTimeRatio GuaranteedAsyncDeflationInterval
        GuaranteedSafepointInterval HeapBaseMinAddress HeapFirstMaximumCompactionCount
        HeapMaximumCompactionInterval HeapSearchSteps HeapSizePerGCThread
        IncreaseFirstTierCompileThresholdAt InitialCodeCacheSize InitialSurvivorRatio
        InitiatingHeapOccupancyPercent InlineSmallCode InteriorEntryAlignment InterpreterProfilePercentage
        JavaPriority10_To_OSPriority JavaPriority1_To_OSPriority JavaPriority2_To_OSPriority
        JavaPriority3_To_OSPriority JavaPriority4_To_OSPriority JavaPriority5_To_OSPriority
        JavaPriority6_To_OSPriority JavaPriority7_To_OSPriority JavaPriority8_To_OSPriority
        JavaPriority9_To_OSPriority LargePageHeapSizeThreshold LargePageSizeInBytes
        LiveNodeCountInliningCutoff LockingMode LoopMaxUnroll LoopOptsCount LoopPercentProfileLimit
        LoopStripMiningIter LoopStripMiningIterShortLoop LoopUnrollLimit LoopUnrollMin MarkStackSize
        MarkStackSizeMax MarkSweepAlwaysCompactCount MarkSweepDeadRatio MaxBCEAEstimateLevel
        MaxBCEAEstimateSize MaxGCMinorPauseMillis MaxHeapFreeRatio MaxInlineLevel
        MaxInlineSize MaxJNILocalCapacity MaxJumpTableSize MaxJumpTableSparseness MaxLabelRootDepth
        MaxLoopPad MaxMetaspaceExpansion MaxNodeLimit MaxRecursiveInlineLevel MaxTrivialSize
        MinHeapDeltaBytes MinHeapFreeRatio MinHeapSize MinInliningThreshold MinJumpTableSize
        MinMetaspaceExpansion MinSurvivorRatio MultiArrayExpandLimit NUMAChunkResizeWeight
        NUMAInterleaveGranularity NUMAPageScanRate NUMASpaceResizeRate NewSizeThreadIncrease
        NmethodSweepActivity NodeLimitFudgeFactor NonNMethodCodeHeapSize NonProfiledCodeHeapSize
        NumberOfLoopInstrToAlign OldPLABSize OldSize OnStackReplacePercentage OptoLoopAlignment PLABWeight
        ParGCArrayScanChunk ParallelGCBufferWastePct ParallelOldDeadWoodLimiterMean
        ParallelOldDeadWoodLimiterStdDev PartialPeelNewPhiDelta PausePadding PerBytecodeRecompilationCutoff
        PerBytecodeTrapLimit PerMethodRecompilationCutoff PerMethodTrapLimit PerfDataMemorySize
        PerfDataSamplingInterval PerfMaxStringConstLength PreTouchParallelChunkSize
        PrefetchCopyIntervalInBytes PrefetchFieldsAhead PrefetchScanIntervalInBytes
        ProcessDistributionStride ProfileMaturityPercentage ProfiledCodeHeapSize PromotedPadding
        QueuedAllocationWarningCount RTMRetryCount RefDiscoveryPolicy SharedBaseAddress
        SharedSymbolTableBucketSize SoftMaxHeapSize StackRedPages StackReservedPages StackShadowPages
        StackYellowPages StartAggressiveSweepingAt StringDeduplicationAgeThreshold SurvivorPadding
        TLABAllocationWeight TLABRefillWasteFraction TLABWasteIncrement TLABWasteTargetPercent
        TargetPLABWastePct TenuredGenerationSizeIncrement TenuredGenerationSizeSupplement
        TenuredGenerationSizeSupplementDecay ThreadPriorityPolicy ThresholdTolerance
        Tier0BackedgeNotifyFreqLog Tier0InvokeNotifyFreqLog Tier0ProfilingStartPercentage
        Tier23InlineeNotifyFreqLog Tier2BackEdgeThreshold Tier2BackedgeNotifyFreqLog Tier2CompileThreshold
        Tier2InvokeNotifyFreqLog Tier3BackEdgeThreshold Tier3BackedgeNotifyFreqLog Tier3CompileThreshold
        Tier3DelayOff Tier3DelayOn Tier3InvocationThreshold Tier3InvokeNotifyFreqLog Tier3LoadFeedback
        Tier3MinInvocationThreshold Tier4BackEdgeThreshold Tier4CompileThreshold Tier4InvocationThreshold
        Tier4LoadFeedback Tier4MinInvocationThreshold TieredCompileTaskTimeout TieredRateUpdateMaxTime
        TieredRateUpdateMinTime TieredStopAtLevel TrackedInitializationLimit TrimNativeHeapInterval
        TypeProfileArgsLimit TypeProfileLevel TypeProfileMajorReceiverPercent TypeProfileParmsLimit
        TypeProfileSubTypeCheckCommonThreshold TypeProfileWidth UnguardOnExecutionViolation UseAVX UseSSE
        UserThreadWaitAttemptsAtExit VMThreadPriority VMThreadStackSize ValueMapInitialSize
        ValueMapMaxLoopSize ValueSearchLimit YoungGenerationSizeIncrement YoungGenerationSizeSupplement
        YoungGenerationSizeSupplementDecay YoungPLABSize ZMarkStackSpaceLimit ZUncommitDelay",
    ),
    (
        Reason::Meaningless,
        Kind::Decimal,
        "CompileThresholdScaling EscapeAnalysisTimeout G1ConcMarkStepDurationMillis
        G1PeriodicGCSystemLoadThreshold SafepointTimeoutDelay SweeperThreshold ZAllocationSpikeTolerance
        ZCollectionInterval ZCollectionIntervalMajor ZCollectionIntervalMinor ZFragmentationLimit
        ZYoungCompactionLimit",
    ),
    (
        Reason::Meaningless,
        Kind::Text,
        "AOTCache AOTCacheOutput AOTConfiguration AOTMode ArchiveClassesAtExit CompilationMode
        ControlIntrinsic DisableIntrinsic
        ExtraSharedClassListFile FlightRecorderOptions InlineDataFile MetaspaceReclaimPolicy ReplayDataFile
        SharedArchiveConfigFile SharedArchiveFile SharedClassListFile ShenandoahGCHeuristics
        ShenandoahGCMode NativeMemoryTracking",
    ),
    (
        Reason::NotImplemented,
        Kind::Switch,
        "AlwaysTenure CITime ClassUnloading CrashOnOutOfMemoryError DTraceAllocProbes DTraceMethodProbes
        DTraceMonitorProbes DumpReplayDataOnError DumpSharedSpaces DynamicDumpSharedSpaces
        EliminateAllocations ExtendedDTraceProbes
        HeapDumpAfterFullGC HeapDumpBeforeFullGC JavaMonitorsInStackTrace
        LogCompilation LogVMOutput NeverTenure PerfDataSaveToFile PrintAssembly
        PrintCodeCache PrintCodeCacheOnCompilation
        PrintExtendedThreadInfo PrintFlagsInitial PrintFlagsRanges PrintHeapAtSIGBREAK
        PrintInlining PrintSharedArchiveAndExit PrintSharedDictionary PrintTieredEvents PrintVMOptions
        RegisterFinalizersAtInit SafepointTimeout StackTraceInThrowable
        SuppressFatalErrorMessage",
    ),
    (
        Reason::NotImplemented,
        Kind::Integer,
        "ErgoHeapSizeLimit FullGCHeapDumpLimit InitialRAMFraction MaxRAMFraction
        MinRAMFraction MinTLABSize ObjectAlignmentInBytes",
    ),
    (Reason::NotImplemented, Kind::Decimal, "SelfDestructTimer"),
    (
        Reason::NotImplemented,
        Kind::Text,
        "AllocateHeapAt DumpLoadedClassList ErrorFile LogClassLoadingCauseFor LogFile
        OnError PerfDataSaveFile StartFlightRecording TraceJVMTI",
    ),
    (
        Reason::Obsolete("Metaspace has replaced the permanent generation; use MetaspaceSize"),
        Kind::Integer,
        "PermSize",
    ),
    (
        Reason::Obsolete("Metaspace has replaced the permanent generation; use MaxMetaspaceSize"),
        Kind::Integer,
        "MaxPermSize",
    ),
    (
        Reason::Obsolete("one layout, which packs fields by size, has replaced the styles"),
        Kind::Integer,
        "FieldsAllocationStyle",
    ),
];

/// The flags that libraries read to learn how a VM lays out objects and collects them, with the values that
/// describe Tenure whatever the command line asks for.
pub(super) const FIXED: [(&str, Value); 9] = [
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
pub(crate) fn all() -> impl Iterator<Item = (&'static str, Kind, Reason)> {
    LISTS.iter().flat_map(|&(reason, kind, names)| {
        names.split_ascii_whitespace().map(move |name| (name, kind, reason))
    })
}
