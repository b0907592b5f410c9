/** What engine.rs gives each run. The strings are JSON. */
interface Job {
  moduleContext: string;
  tableConfig: string;
  hasColumns: boolean;
  withholdsAnnotation: boolean;
  skipsSql: boolean;
  variables: string;
  defaults: string;
  holeVariables: string[];
  /** The stems of the top-level includes. */
  globals: string[];
  texts: string[];
}

/** What host.rs gives dataform.js. A site is a place in the definition; a mark is a count of events. */
declare const host: {
  hole: string;
  asFalse<T extends object>(object: T): T;

  columns(): string;
  resolve(path: string, from?: string): string | undefined;
  compile(include: string): (exports: unknown, require: unknown, module: unknown) => void;
  module(section: string, id: string): string | undefined;
  moduleIds(section: string): string[];

  variableRead(unsetName: string | undefined): void;
  decided(site: number, outcome: boolean): void;
  mark(): number;
  interpolated(site: number, mark: number, text: string, isNothing: boolean): void;
  helperCalled(site: number, mark: number, name: string[], values: unknown[], result: unknown, lacksArgument: boolean): void;
  replaced(site: number, mark: number, pieces: string[], result: unknown): void;
  /** Returns the quoted table name. */
  referred(site: number, kind: string, path: (string | undefined)[], guess: (string | undefined)[]): string;
  isFatal(error: unknown): boolean;
  fault(site: number, error: unknown): void;
  action(optionsJson: string): void;
  test(testJson: string): void;
  rendered(site: number, mark: number, role: string, incremental: boolean, statements: string[]): void;
};
