package io.jccl.internal.lab;

/** The kinds of thing that can be wrong with a schedule. */
public enum Flaw {
    /** A schedule or a step breaks a rule that can be checked by looking at it alone. */
    MALFORMED,
    /** The number of slices or the widest step differs from what the schedule declares. */
    WRONG_DECLARATION,
    /** A step writes an input, or touches a chunk that the buffer does not hold. */
    FORBIDDEN_ACCESS,
    /** Two lanes use the same end of a link. */
    SHARED_LINK,
    /** A send has no receive, a receive has no send, or the two name different chunks. */
    UNMATCHED_SLOT,
    DEADLOCK,
    /** Two accesses to a chunk are unordered, and at least one of them writes. */
    RACE,
    /** A rank can return while its window is in use, or leave a barrier that another has yet to enter. */
    EARLY_RETURN,
    /** A step reads what nothing has written, or an input that an in-place call has overwritten. */
    UNDEFINED_READ,
    /** The executor could not tell how many ranks' inputs a value holds, which an average depends on. */
    UNCOUNTABLE,
    /** An output misses an input, or holds one twice or in error. */
    WRONG_RESULT,
    /** Two ranks combine a chunk's inputs in different orders or groupings, so their bits can differ. */
    DIFFERENT_BITS
}
