/** What is kept about an object between passes. A new process does without it, at the cost of requests, waits or an approval. */
export interface Memory {
  /** When this process first saw the object. */
  seenAt?: number;
  /** The operation whose times are on this process's clock. */
  timed?: string;
  /** The operation that this process has planned, or has checked against the VM. */
  checked?: string;
  /** That of the VM being replaced. Others' values may be secret, so the status cannot hold them. */
  formerMetadata?: Record<string, string>;
  /** The part of `status.unused` that this process made itself. */
  unused?: string[];
  /** When a create call may last have been sent whose VM has not been seen. The status that recorded it can be lost. */
  createSentAt?: number;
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
