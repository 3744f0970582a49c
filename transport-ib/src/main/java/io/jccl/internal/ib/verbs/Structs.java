package io.jccl.internal.ib.verbs;

/**
 * The members of C structs that JCCL uses. Each interface is named after its struct, and has a size if JCCL allocates
 * it. A test compiles all of this against the installed headers.
 */
final class Structs {
    private Structs() {}

    interface IbvDevice {
        Field TRANSPORT_TYPE = new Field("transport_type", 20, 4);
        Field NAME = new Field("name", 24, 64);
    }

    interface IbvContext {
        Field POLL_CQ = new Field("ops.poll_cq", 96, 8);
        Field POST_SEND = new Field("ops.post_send", 208, 8);
        Field POST_RECV = new Field("ops.post_recv", 216, 8);
        Field ASYNC_FD = new Field("async_fd", 268, 4);
    }

    interface IbvAsyncEvent {
        int BYTES = 16;
        /** A queue pair or a completion queue. */
        Field QUEUE = new Field("element.qp", 0, 8);

        Field PORT_NUM = new Field("element.port_num", 0, 4);
        Field EVENT_TYPE = new Field("event_type", 8, 4);
    }

    interface IbvDeviceAttr {
        int BYTES = 232;
        Field PHYS_PORT_CNT = new Field("phys_port_cnt", 227, 1);
    }

    interface IbvPortAttr {
        int BYTES = 52;
        Field STATE = new Field("state", 0, 4);
        Field ACTIVE_MTU = new Field("active_mtu", 8, 4);
        Field GID_TBL_LEN = new Field("gid_tbl_len", 12, 4);
        Field MAX_MSG_SZ = new Field("max_msg_sz", 20, 4);
        Field LID = new Field("lid", 34, 2);
        Field ACTIVE_WIDTH = new Field("active_width", 43, 1);
        Field ACTIVE_SPEED = new Field("active_speed", 44, 1);
        Field LINK_LAYER = new Field("link_layer", 46, 1);
        Field FLAGS = new Field("flags", 47, 1);
    }

    interface IbvGidEntry {
        int BYTES = 32;
        Field GID = new Field("gid", 0, 16);
        Field GID_TYPE = new Field("gid_type", 24, 4);
    }

    interface IbvMr {
        Field LKEY = new Field("lkey", 36, 4);
        Field RKEY = new Field("rkey", 40, 4);
    }

    interface IbvQp {
        Field QP_NUM = new Field("qp_num", 52, 4);
    }

    interface IbvQpInitAttr {
        int BYTES = 64;
        Field SEND_CQ = new Field("send_cq", 8, 8);
        Field RECV_CQ = new Field("recv_cq", 16, 8);
        Field MAX_SEND_WR = new Field("cap.max_send_wr", 32, 4);
        Field MAX_RECV_WR = new Field("cap.max_recv_wr", 36, 4);
        Field MAX_SEND_SGE = new Field("cap.max_send_sge", 40, 4);
        Field MAX_RECV_SGE = new Field("cap.max_recv_sge", 44, 4);
        Field MAX_INLINE_DATA = new Field("cap.max_inline_data", 48, 4);
        Field QP_TYPE = new Field("qp_type", 52, 4);
    }

    interface IbvQpAttr {
        int BYTES = 144;
        Field QP_STATE = new Field("qp_state", 0, 4);
        Field PATH_MTU = new Field("path_mtu", 8, 4);
        Field RQ_PSN = new Field("rq_psn", 20, 4);
        Field SQ_PSN = new Field("sq_psn", 24, 4);
        Field DEST_QP_NUM = new Field("dest_qp_num", 28, 4);
        Field QP_ACCESS_FLAGS = new Field("qp_access_flags", 32, 4);
        Field DGID = new Field("ah_attr.grh.dgid", 56, 16);
        Field SGID_INDEX = new Field("ah_attr.grh.sgid_index", 76, 1);
        Field HOP_LIMIT = new Field("ah_attr.grh.hop_limit", 77, 1);
        Field TRAFFIC_CLASS = new Field("ah_attr.grh.traffic_class", 78, 1);
        Field DLID = new Field("ah_attr.dlid", 80, 2);
        Field SL = new Field("ah_attr.sl", 82, 1);
        Field IS_GLOBAL = new Field("ah_attr.is_global", 85, 1);
        Field PATH_PORT_NUM = new Field("ah_attr.port_num", 86, 1);
        Field PKEY_INDEX = new Field("pkey_index", 120, 2);
        Field MAX_RD_ATOMIC = new Field("max_rd_atomic", 126, 1);
        Field MAX_DEST_RD_ATOMIC = new Field("max_dest_rd_atomic", 127, 1);
        Field MIN_RNR_TIMER = new Field("min_rnr_timer", 128, 1);
        Field PORT_NUM = new Field("port_num", 129, 1);
        Field TIMEOUT = new Field("timeout", 130, 1);
        Field RETRY_CNT = new Field("retry_cnt", 131, 1);
        Field RNR_RETRY = new Field("rnr_retry", 132, 1);
    }

    interface IbvSge {
        int BYTES = 16;
        Field ADDR = new Field("addr", 0, 8);
        Field LENGTH = new Field("length", 8, 4);
        Field LKEY = new Field("lkey", 12, 4);
    }

    interface IbvSendWr {
        int BYTES = 128;
        Field WR_ID = new Field("wr_id", 0, 8);
        Field NEXT = new Field("next", 8, 8);
        Field SG_LIST = new Field("sg_list", 16, 8);
        Field NUM_SGE = new Field("num_sge", 24, 4);
        Field OPCODE = new Field("opcode", 28, 4);
        Field SEND_FLAGS = new Field("send_flags", 32, 4);
        Field REMOTE_ADDR = new Field("wr.rdma.remote_addr", 40, 8);
        Field RKEY = new Field("wr.rdma.rkey", 48, 4);
    }

    interface IbvRecvWr {
        int BYTES = 32;
        Field WR_ID = new Field("wr_id", 0, 8);
        Field SG_LIST = new Field("sg_list", 16, 8);
        Field NUM_SGE = new Field("num_sge", 24, 4);
    }

    interface IbvWc {
        int BYTES = 48;
        Field WR_ID = new Field("wr_id", 0, 8);
        Field STATUS = new Field("status", 8, 4);
        Field VENDOR_ERR = new Field("vendor_err", 16, 4);
    }

    interface RdmaEventChannel {
        Field FD = new Field("fd", 0, 4);
    }

    interface RdmaConnParam {
        int BYTES = 24;
        Field PRIVATE_DATA = new Field("private_data", 0, 8);
        Field PRIVATE_DATA_LEN = new Field("private_data_len", 8, 1);
        Field RESPONDER_RESOURCES = new Field("responder_resources", 9, 1);
        Field INITIATOR_DEPTH = new Field("initiator_depth", 10, 1);
        Field QP_NUM = new Field("qp_num", 16, 4);
    }

    interface RdmaCmEvent {
        Field ID = new Field("id", 0, 8);
        Field EVENT = new Field("event", 16, 4);
        Field STATUS = new Field("status", 20, 4);
        Field PRIVATE_DATA = new Field("param.conn.private_data", 24, 8);
        Field PRIVATE_DATA_LEN = new Field("param.conn.private_data_len", 32, 1);
    }

    interface SockaddrIn {
        int BYTES = 16;
        Field SIN_FAMILY = new Field("sin_family", 0, 2);
        Field SIN_PORT = new Field("sin_port", 2, 2);
        Field SIN_ADDR = new Field("sin_addr", 4, 4);
    }

    interface SockaddrIn6 {
        int BYTES = 28;
        Field SIN6_FAMILY = new Field("sin6_family", 0, 2);
        Field SIN6_PORT = new Field("sin6_port", 2, 2);
        Field SIN6_ADDR = new Field("sin6_addr", 8, 16);
    }

    interface Pollfd {
        int BYTES = 8;
        Field FD = new Field("fd", 0, 4);
        Field EVENTS = new Field("events", 4, 2);
    }
}
