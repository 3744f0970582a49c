/** JCCL's API. Its internal packages are open only to JCCL's other modules. */
@SuppressWarnings({"module", "requires-automatic"}) // Those modules are built later, and Agrona has no descriptor.
module io.jccl {
    requires io.netty.buffer;
    requires io.netty.common;
    requires io.netty.transport;
    requires java.xml;
    requires jdk.net;
    requires org.agrona;
    requires org.apache.commons.io;
    requires static java.logging;
    requires static transitive org.jspecify;

    exports io.jccl;
    exports io.jccl.schedule;
    exports io.jccl.spi;
    exports io.jccl.internal.api to
            io.jccl.collectives,
            io.jccl.transport.nvlink;
    exports io.jccl.internal.config to
            io.jccl.collectives,
            io.jccl.transport.ib;
    exports io.jccl.internal.device to
            io.jccl.collectives,
            io.jccl.transport.nvlink;
    exports io.jccl.internal.kernel to
            io.jccl.collectives;
    exports io.jccl.internal.model to
            io.jccl.collectives;
    exports io.jccl.internal.net to
            io.jccl.collectives,
            io.jccl.control,
            io.jccl.transport.ib,
            io.jccl.transport.socket;
    exports io.jccl.internal.topology to
            io.jccl.collectives,
            io.jccl.transport.ib;
    exports io.jccl.internal.transport to
            io.jccl.collectives,
            io.jccl.transport.ib,
            io.jccl.transport.nvlink,
            io.jccl.transport.shm,
            io.jccl.transport.socket;
    exports io.jccl.internal.util to
            io.jccl.collectives,
            io.jccl.control,
            io.jccl.transport.ib,
            io.jccl.transport.nvlink,
            io.jccl.transport.shm,
            io.jccl.transport.socket;

    uses io.jccl.internal.api.Connector;
}
