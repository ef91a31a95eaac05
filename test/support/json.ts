// eslint-disable-next-line @typescript-eslint/no-explicit-any -- The shape of a reply is what the tests check.
export type Json = any;
