package io.jccl.internal.ib.verbs;

/**
 * The members of C structs that JCCL uses. Each class is named after its struct, and has a size if JCCL allocates it.
 * A test compiles all of this against the installed headers.
 */
final class Structs {
    private Structs() {}

    static final class IbvDevice {
        static final Field TRANSPORT_TYPE = new Field("transport_type", 20, 4);
        static final Field NAME = new Field("name", 24, 64);

        private IbvDevice() {}
    }

    static final class IbvContext {
        static final Field POLL_CQ = new Field("ops.poll_cq", 96, 8);
        static final Field POST_SEND = new Field("ops.post_send", 208, 8);
        static final Field POST_RECV = new Field("ops.post_recv", 216, 8);
        static final Field ASYNC_FD = new Field("async_fd", 268, 4);

        private IbvContext() {}
    }

    static final class IbvAsyncEvent {
        static final int BYTES = 16;
        /** A queue pair or a completion queue. */
        static final Field QUEUE = new Field("element.qp", 0, 8);

        static final Field PORT_NUM = new Field("element.port_num", 0, 4);
        static final Field EVENT_TYPE = new Field("event_type", 8, 4);

        private IbvAsyncEvent() {}
    }

    static final class IbvDeviceAttr {
        static final int BYTES = 232;
        static final Field PHYS_PORT_CNT = new Field("phys_port_cnt", 227, 1);

        private IbvDeviceAttr() {}
    }

    static final class IbvPortAttr {
        static final int BYTES = 52;
        static final Field STATE = new Field("state", 0, 4);
        static final Field ACTIVE_MTU = new Field("active_mtu", 8, 4);
        static final Field GID_TBL_LEN = new Field("gid_tbl_len", 12, 4);
        static final Field MAX_MSG_SZ = new Field("max_msg_sz", 20, 4);
        static final Field LID = new Field("lid", 34, 2);
        static final Field ACTIVE_WIDTH = new Field("active_width", 43, 1);
        static final Field ACTIVE_SPEED = new Field("active_speed", 44, 1);
        static final Field LINK_LAYER = new Field("link_layer", 46, 1);
        static final Field FLAGS = new Field("flags", 47, 1);

        private IbvPortAttr() {}
    }

    static final class IbvGidEntry {
        static final int BYTES = 32;
        static final Field GID = new Field("gid", 0, 16);
        static final Field GID_TYPE = new Field("gid_type", 24, 4);

        private IbvGidEntry() {}
    }

    static final class IbvMr {
        static final Field LKEY = new Field("lkey", 36, 4);
        static final Field RKEY = new Field("rkey", 40, 4);

        private IbvMr() {}
    }

    static final class IbvQp {
        static final Field QP_NUM = new Field("qp_num", 52, 4);

        private IbvQp() {}
    }

    static final class IbvQpInitAttr {
        static final int BYTES = 64;
        static final Field SEND_CQ = new Field("send_cq", 8, 8);
        static final Field RECV_CQ = new Field("recv_cq", 16, 8);
        static final Field MAX_SEND_WR = new Field("cap.max_send_wr", 32, 4);
        static final Field MAX_RECV_WR = new Field("cap.max_recv_wr", 36, 4);
        static final Field MAX_SEND_SGE = new Field("cap.max_send_sge", 40, 4);
        static final Field MAX_RECV_SGE = new Field("cap.max_recv_sge", 44, 4);
        static final Field MAX_INLINE_DATA = new Field("cap.max_inline_data", 48, 4);
        static final Field QP_TYPE = new Field("qp_type", 52, 4);

        private IbvQpInitAttr() {}
    }

    static final class IbvQpAttr {
        static final int BYTES = 144;
        static final Field QP_STATE = new Field("qp_state", 0, 4);
        static final Field PATH_MTU = new Field("path_mtu", 8, 4);
        static final Field RQ_PSN = new Field("rq_psn", 20, 4);
        static final Field SQ_PSN = new Field("sq_psn", 24, 4);
        static final Field DEST_QP_NUM = new Field("dest_qp_num", 28, 4);
        static final Field QP_ACCESS_FLAGS = new Field("qp_access_flags", 32, 4);
        static final Field DGID = new Field("ah_attr.grh.dgid", 56, 16);
        static final Field SGID_INDEX = new Field("ah_attr.grh.sgid_index", 76, 1);
        static final Field HOP_LIMIT = new Field("ah_attr.grh.hop_limit", 77, 1);
        static final Field TRAFFIC_CLASS = new Field("ah_attr.grh.traffic_class", 78, 1);
        static final Field DLID = new Field("ah_attr.dlid", 80, 2);
        static final Field SL = new Field("ah_attr.sl", 82, 1);
        static final Field IS_GLOBAL = new Field("ah_attr.is_global", 85, 1);
        static final Field PATH_PORT_NUM = new Field("ah_attr.port_num", 86, 1);
        static final Field PKEY_INDEX = new Field("pkey_index", 120, 2);
        static final Field MAX_RD_ATOMIC = new Field("max_rd_atomic", 126, 1);
        static final Field MAX_DEST_RD_ATOMIC = new Field("max_dest_rd_atomic", 127, 1);
        static final Field MIN_RNR_TIMER = new Field("min_rnr_timer", 128, 1);
        static final Field PORT_NUM = new Field("port_num", 129, 1);
        static final Field TIMEOUT = new Field("timeout", 130, 1);
        static final Field RETRY_CNT = new Field("retry_cnt", 131, 1);
        static final Field RNR_RETRY = new Field("rnr_retry", 132, 1);

        private IbvQpAttr() {}
    }

    static final class IbvSge {
        static final int BYTES = 16;
        static final Field ADDR = new Field("addr", 0, 8);
        static final Field LENGTH = new Field("length", 8, 4);
        static final Field LKEY = new Field("lkey", 12, 4);

        private IbvSge() {}
    }

    static final class IbvSendWr {
        static final int BYTES = 128;
        static final Field WR_ID = new Field("wr_id", 0, 8);
        static final Field NEXT = new Field("next", 8, 8);
        static final Field SG_LIST = new Field("sg_list", 16, 8);
        static final Field NUM_SGE = new Field("num_sge", 24, 4);
        static final Field OPCODE = new Field("opcode", 28, 4);
        static final Field SEND_FLAGS = new Field("send_flags", 32, 4);
        static final Field REMOTE_ADDR = new Field("wr.rdma.remote_addr", 40, 8);
        static final Field RKEY = new Field("wr.rdma.rkey", 48, 4);

        private IbvSendWr() {}
    }

    static final class IbvRecvWr {
        static final int BYTES = 32;
        static final Field WR_ID = new Field("wr_id", 0, 8);
        static final Field SG_LIST = new Field("sg_list", 16, 8);
        static final Field NUM_SGE = new Field("num_sge", 24, 4);

        private IbvRecvWr() {}
    }

    static final class IbvWc {
        static final int BYTES = 48;
        static final Field WR_ID = new Field("wr_id", 0, 8);
        static final Field STATUS = new Field("status", 8, 4);
        static final Field VENDOR_ERR = new Field("vendor_err", 16, 4);

        private IbvWc() {}
    }

    static final class RdmaEventChannel {
        static final Field FD = new Field("fd", 0, 4);

        private RdmaEventChannel() {}
    }

    static final class RdmaConnParam {
        static final int BYTES = 24;
        static final Field PRIVATE_DATA = new Field("private_data", 0, 8);
        static final Field PRIVATE_DATA_LEN = new Field("private_data_len", 8, 1);
        static final Field RESPONDER_RESOURCES = new Field("responder_resources", 9, 1);
        static final Field INITIATOR_DEPTH = new Field("initiator_depth", 10, 1);
        static final Field QP_NUM = new Field("qp_num", 16, 4);

        private RdmaConnParam() {}
    }

    static final class RdmaCmEvent {
        static final Field ID = new Field("id", 0, 8);
        static final Field EVENT = new Field("event", 16, 4);
        static final Field STATUS = new Field("status", 20, 4);
        static final Field PRIVATE_DATA = new Field("param.conn.private_data", 24, 8);
        static final Field PRIVATE_DATA_LEN = new Field("param.conn.private_data_len", 32, 1);

        private RdmaCmEvent() {}
    }

    static final class SockaddrIn {
        static final int BYTES = 16;
        static final Field SIN_FAMILY = new Field("sin_family", 0, 2);
        static final Field SIN_PORT = new Field("sin_port", 2, 2);
        static final Field SIN_ADDR = new Field("sin_addr", 4, 4);

        private SockaddrIn() {}
    }

    static final class SockaddrIn6 {
        static final int BYTES = 28;
        static final Field SIN6_FAMILY = new Field("sin6_family", 0, 2);
        static final Field SIN6_PORT = new Field("sin6_port", 2, 2);
        static final Field SIN6_ADDR = new Field("sin6_addr", 8, 16);

        private SockaddrIn6() {}
    }

    static final class Pollfd {
        static final int BYTES = 8;
        static final Field FD = new Field("fd", 0, 4);
        static final Field EVENTS = new Field("events", 4, 2);

        private Pollfd() {}
    }
}
