package io.jccl.internal.config;

/** JCCL's settings, including those of its own transports, named as in the environment but without the prefix. */
public enum Variable {
    RANK(false),
    WORLD_SIZE(false),
    RENDEZVOUS(false),
    SECRET(false),
    KEY_EXCHANGE(false),
    TLS(false),
    TRANSPORT(false),
    ALGO(true),
    TUNING_FILE(false),
    LINK_COST(false),
    TIMEOUT(false),
    REPRODUCIBLE(false),
    HOSTID(true),
    SHM_DIR(false),
    SOCKET_IFNAME(true),
    SOCKET_FAMILY(true),
    SOCKET_ADDR(false),
    NSOCKS_PERTHREAD(true),
    SOCKET_NTHREADS(true),
    PORT_RANGE(false),
    SLOT_BYTES(false),
    SINGLE_COPY(false),
    IB_DISABLE(true),
    IB_HCA(true),
    IB_GID_INDEX(true),
    IB_ADDR_FAMILY(true),
    IB_ADDR_RANGE(true),
    IB_PKEY(true),
    IB_PCI_RELAXED_ORDERING(true),
    IB_ROCE_VERSION_NUM(true),
    IB_TIMEOUT(true),
    IB_RETRY_CNT(true),
    IB_SL(true),
    IB_TC(true),
    IB_QPS_PER_CONNECTION(true),
    NET_GDR_LEVEL(true),
    NET_GDR_READ_LIMIT(false),
    STAGING_THREADS(false),
    P2P_DISABLE(true),
    P2P_FORCE(false),
    TOPO_FILE(true),
    DEBUG(true);

    private final boolean sharedWithNccl;

    Variable(boolean sharedWithNccl) {
        this.sharedWithNccl = sharedWithNccl;
    }

    /** Returns whether {@code NCCL_x} is read when {@code JCCL_x} is unset. */
    public boolean isSharedWithNccl() {
        return sharedWithNccl;
    }

    /** Returns the name in the environment. */
    public String fullName() {
        return "JCCL_" + name();
    }

    String ncclName() {
        return "NCCL_" + name();
    }
}
