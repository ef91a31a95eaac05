/** Something wrong with one field of a manifest. */
export interface Fault {
  /** Such as `spec.dataDisks[0].sizeGiB`. */
  field: string;
  message: string;
}
