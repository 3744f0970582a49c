/** Brings in the JDK's modules that JCCL needs. Its other jars are automatic modules, which cannot ask for them. */
module io.jccl.library {
    requires jdk.net;
}
