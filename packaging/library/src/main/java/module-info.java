/** Holds no code. The API is in {@code io.jccl}, which finds JCCL's other modules as services. */
module io.jccl.library {
    requires transitive io.jccl;
}
