import io.jccl.*;

/** Joins the job twice, and prints the sum of its ranks' arguments, which a rank of another job would change. */
class Sum {
    public static void main(String[] arguments) throws Exception {
        java.nio.file.Files.writeString(java.nio.file.Path.of("joining-" + arguments[0]), "");
        int[] sum = {Integer.parseInt(arguments[0])};
        try (Communicator first = Communicator.fromEnvironment();
                Communicator second = Communicator.fromEnvironment()) {
            first.allReduce(sum, ReduceOp.SUM);
            second.barrier();
            System.out.print("rank " + second.rank() + " of " + second.size() + ": " + sum[0] + "\n");
        }
    }
}
