package io.jccl.internal.ib.verbs;

import static io.jccl.internal.ib.verbs.Constants.IBV_WC_BAD_RESP_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_FATAL_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_LOC_ACCESS_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_LOC_LEN_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_LOC_PROT_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_LOC_QP_OP_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_REM_ACCESS_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_REM_INV_REQ_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_REM_OP_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_RESP_TIMEOUT_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_RETRY_EXC_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_RNR_RETRY_EXC_ERR;
import static io.jccl.internal.ib.verbs.Constants.IBV_WC_WR_FLUSH_ERR;

/**
 * Why a queue pair no longer works.
 *
 * @param description a clause
 * @param mayBeOrderly whether a peer that merely disconnects has the same effect
 */
public record Fault(String description, boolean mayBeOrderly) {
    static Fault ofCompletion(int status, int vendorError) {
        String vendor = vendorError == 0 ? "" : ", vendor error 0x" + Integer.toHexString(vendorError);
        return new Fault(
                explain(status) + " (completion status " + status + vendor + ")", status == IBV_WC_WR_FLUSH_ERR);
    }

    private static String explain(int status) {
        return switch (status) {
            case IBV_WC_RETRY_EXC_ERR, IBV_WC_RESP_TIMEOUT_ERR ->
                "the peer's adapter did not answer, though asked again and again. A link may be down, the GID wrong,"
                        + " or the network too congested for JCCL_IB_TIMEOUT and JCCL_IB_RETRY_CNT";
            case IBV_WC_WR_FLUSH_ERR -> "the connection was closed, by the peer or by an adapter";
            case IBV_WC_LOC_PROT_ERR, IBV_WC_LOC_ACCESS_ERR ->
                "the adapter could not reach local memory. If that is on a GPU, check ACS and the IOMMU, or set"
                        + " JCCL_NET_GDR_LEVEL=LOC";
            case IBV_WC_REM_ACCESS_ERR, IBV_WC_REM_OP_ERR ->
                "the peer's adapter could not reach its memory. If that is on a GPU, check ACS and the IOMMU, or set"
                        + " JCCL_NET_GDR_LEVEL=LOC";
            case IBV_WC_REM_INV_REQ_ERR -> "the peer's adapter refused a request as invalid. The MTUs may differ";
            case IBV_WC_RNR_RETRY_EXC_ERR -> "the peer had no receive posted";
            case IBV_WC_LOC_LEN_ERR -> "a message was too long for the adapter, or for its receive";
            case IBV_WC_LOC_QP_OP_ERR -> "the adapter refused a request as inconsistent";
            case IBV_WC_BAD_RESP_ERR -> "the peer's adapter gave an answer that fits no request";
            case IBV_WC_FATAL_ERR -> "the adapter has failed; see the kernel's log";
            default -> "the adapter reported an error; see the kernel's log";
        };
    }
}
