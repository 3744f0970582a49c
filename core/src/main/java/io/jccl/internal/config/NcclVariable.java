package io.jccl.internal.config;

/** The variables of NCCL that JCCL follows, but that have no {@link Variable} of the same name. */
public enum NcclVariable {
    NCCL_NET,
    NCCL_P2P_LEVEL,
    NCCL_SHM_DISABLE
}
