/** The control plane: rendezvous, liveness, diagnosis and membership. */
@SuppressWarnings("module") // The module that uses this one is built later.
module io.jccl.control {
    requires io.jccl;
    requires io.netty.buffer;
    requires io.netty.codec;
    requires io.netty.common;
    requires io.netty.transport;

    exports io.jccl.internal.control to
            io.jccl.collectives;
    exports io.jccl.internal.control.message to
            io.jccl.collectives;
    exports io.jccl.internal.control.net to
            io.jccl.collectives;
    exports io.jccl.internal.control.rendezvous to
            io.jccl.collectives;
}
