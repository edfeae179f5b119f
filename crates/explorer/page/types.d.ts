// What the VM answers, and what the page's modules pass to each other. The browser never loads this file.

export type Child = Node | string | number | false | null | undefined | Child[];
export type Attributes = Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>;
export type Language = "en" | "zh-Hans" | "zh-Hant";
export type Translations = Partial<Record<Language, string>> & { en: string };

/** What a view is given: the fragment's parameters, and the latest overview. */
export interface Context {
  parameters: URLSearchParams;
  overview: Overview;
}
export type View = (context: Context) => Promise<Child>;

export interface Rows<Row> {
  total: number;
  rows: Row[];
}

export type SpaceName = "old" | "eden" | "s0" | "s1";
export interface ClassName {
  id: number;
  name: string;
}
export interface JavaObject {
  id: number;
  class: ClassName;
  length: number | null;
  address: number;
  space: SpaceName;
  age: number;
  size?: number;
  text?: string;
  mirrorOf?: ClassName;
}
export interface Value {
  type: string;
  text?: string;
  object?: JavaObject;
  name?: string | null;
}
export interface Field {
  name: string;
  type: string;
  value: Value;
}

export interface Usage {
  used: number;
  committed: number;
  max: number | null;
}
export interface Space extends Usage {
  name: SpaceName;
  start: number;
  isFrom: boolean;
}
export interface Heap {
  spaces: Space[];
  max: number;
  threshold: number;
  oldState: "Compact" | "Marking" | "Sweeping" | "Swept";
}
export interface Occupancy {
  eden: number;
  survivor: number;
  old: number;
}
export interface Collection {
  number: number;
  kind: "minor" | "full";
  cause: string;
  start: number;
  pause: number;
  before: Occupancy;
  after: Occupancy;
  promoted: number | null;
  ages: number[];
  threshold: number;
}
export interface Overview {
  pid: number;
  command: string | null;
  jdk: string;
  isTextbook: boolean;
  isStepping: boolean;
  uptime: number;
  heap: Heap;
  metaspace: Usage;
  bootMetaspace: number;
  code: Usage;
  direct: number;
  stacks: number;
  threads: number;
  classes: number;
  strings: { count: number; room: number };
  minor: { count: number; time: number };
  full: { count: number; time: number };
  collections: Collection[];
}
export interface Account {
  name: string;
  resident: number;
  parts: { name: string; bytes: number }[];
}

export type Mode = "interpreted" | "compiled" | "native" | "abstract";
export interface Place {
  class: ClassName;
  method: number;
  name: string;
  file: string | null;
  line: number | null;
  bci: number | null;
  mnemonic: string | null;
  isLibrary: boolean;
}
export interface Frame extends Place {
  mode: Mode;
  locals?: Rows<Value>;
  operands?: Rows<Value>;
  maxStack?: number;
}
export interface Thread {
  id: number;
  name: string | null;
  isDaemon: boolean;
  state: string;
  isVirtual: boolean;
  top?: Place;
}
export interface Stack extends Thread {
  frames: Rows<Frame>;
  awaits?: JavaObject | null;
  allocated?: number;
}

export interface PoolEntry {
  index: number;
  tag: string;
  text: string;
  state: "plain" | "unresolved" | "resolved" | "failed";
  class?: ClassName | null;
  offset?: number | null;
  object?: JavaObject | null;
}
export interface Instruction {
  bci: number;
  line: number | null;
  mnemonic: string;
  operands: string;
  entry: PoolEntry | null;
}
export interface Listing {
  class: ClassName;
  signature: string;
  instructions: Instruction[];
}
export interface Source {
  file: string | null;
  text: string | null;
}
export type ClassState = "loaded" | "linked" | "initializing" | "erroneous" | "initialized";
export interface Loader {
  id: number;
  name: string;
  object: JavaObject | null;
}
export interface Class extends ClassName {
  state: ClassState;
  loader: Loader;
  superclass: ClassName | null;
  instanceSize: number | null;
  mirror: JavaObject;
  statics: Rows<Field>;
  methods: Rows<{ index: number; signature: string; mode: Mode }>;
  pool: Rows<PoolEntry>;
}

export interface Part {
  kind: "class" | "lock" | "length" | "field" | "static" | "injected" | "staticsHeader" | "element" | "padding";
  offset: number;
  bytes: number[];
  name?: string;
  type?: string;
  value?: Value;
  state?: "neutral" | "hashed" | "thin" | "monitorOwned" | "monitorFree";
  detail?: string;
}
export interface Layout {
  object: JavaObject;
  parts: Part[];
  total: number;
  pageSize: number;
}
export interface Hop {
  via: string;
  object: JavaObject | null;
  count?: number;
  followsGap?: boolean;
}
export interface Retainer {
  bytes: number;
  chain: Hop[];
}

export interface SourceLine {
  file: string;
  line: number;
}
export type Goal =
  | ("pause" | "bytecode" | "into" | "over" | "out" | "collection" | "exception" | "end" | "exit")
  | { opcode: string }
  | { line: SourceLine };
export interface Command {
  goal: Goal;
  breakpoints?: SourceLine[];
  entersLibrary?: boolean;
}
export type Happening = { count: number; place: Place | null } & (
  | { kind: "loaded" | "initialized"; class: ClassName }
  | { kind: "resolved"; entry: PoolEntry }
  | { kind: "created" | "allocated"; object: JavaObject; size: number }
  | { kind: "foundInterned" | "interned" | "caught"; object: JavaObject }
  | { kind: "uncaught"; object: JavaObject; trace: string[] }
  | { kind: "collected"; collection: Collection; moves: { from: JavaObject; to: JavaObject | null }[] }
);
export interface Journal {
  events: Happening[];
  omitted: number;
  byLibrary: { objects: number; bytes: number };
}
export interface Stop {
  number: number;
  phase: "running" | "held" | "ended";
  heap: Heap;
  thread?: Stack;
  statics?: Rows<Field>;
  journal: Journal;
  followed: JavaObject[];
}
export interface Lesson {
  title: Translations;
  steps: { run: Goal[]; view: string | null; text: Translations }[];
}

/** Each question: its parameters, and its answer. */
export interface Questions {
  overview: [{ since: number }, Overview];
  accounts: [object, { resident: number; remainder: number; rows: Account[] }];
  threads: [object, Rows<Thread>];
  stack: [{ thread: number; frame: number }, Stack];
  method: [{ class: number; index: number }, Listing];
  source: [{ class: number }, Source];
  loaders: [object, Rows<Loader & { classes: number; bytes: number }>];
  classes: [{ loader: number | null; filter: string }, Rows<ClassName & { state: ClassState }>];
  class: [{ class: number }, Class];
  strings: [{ filter: string }, Rows<JavaObject>];
  buffers: [
    object,
    Rows<{ object: JavaObject; kind: "direct" | "mapped" | "view"; address: string; capacity: number }> & {
      owned: number;
    },
  ];
  histogram: [object, Rows<{ class: ClassName; instances: number; bytes: number }>];
  instances: [{ class: number }, Rows<JavaObject> & { class: ClassName }];
  retainers: [object, Retainer[]];
  object: [{ id: number; from: number }, Layout];
  path: [{ id: number }, Hop[]];
  stop: [{ frame: number }, Stop];
  step: [{ command: Command }, Stop];
}
