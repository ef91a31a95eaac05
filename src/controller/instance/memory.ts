/** What is kept about an object between passes. It only saves requests: a new process does without it. */
export interface Memory {
  /** When we began to wonder whether there is a VM. Only a listing begun later can tell. */
  absentSince?: number;
  /** That of the VM as last read. */
  fingerprint?: string;
  /** What the listing showed of the VMs that concern the object, at its last pass. */
  view?: string;
  /** Its turn in the rotation has come. */
  isDueForRead?: boolean;
  /** Passes in a row that could not read the cloud. */
  failedReads?: number;
}
