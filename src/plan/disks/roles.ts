/** A disk's role is its name in `dataDisks`, or one of these, which no data disk can be called. Markers store them. */
export const BOOT_DISK = '_boot';
/** It has become the user's, and is used or erased again only if a spec names it by id. */
export const KEPT_DISK = '_kept';
/** A boot disk that has outlived its object. A later object of that name may boot from it, and only then erase it. */
export const PARKED_DISK = '_parked';
