package io.jccl.djl;

import ai.djl.MalformedModelException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.pytorch.jni.IValue;
import ai.djl.pytorch.jni.IValueUtils;
import ai.djl.pytorch.jni.JniUtils;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The buffers of a TorchScript module, among which are the running statistics of batch normalisation. DJL shows only
 * a module's parameters, but it can call any method. So the module is loaded anew, with a method that returns them.
 */
record ScriptBuffers(PtSymbolBlock block) {
    private static final String METHOD = "jccl_buffers";

    /** Returns the buffers of each TorchScript module in the model, and leaves out modules that have none. */
    static List<ScriptBuffers> in(Block model, NDManager manager) {
        return blocks(model)
                .filter(PtSymbolBlock.class::isInstance)
                .map(PtSymbolBlock.class::cast)
                .distinct()
                .filter(block -> expose(block, manager))
                .map(ScriptBuffers::new)
                .toList();
    }

    /** Returns the buffers as they are now: a forward pass may replace them. The manager owns the handles. */
    List<ModelParameter> fetch(NDManager manager) {
        try (IValue buffers = IValueUtils.runMethod(block, METHOD)) {
            return buffers.toNDList((PtNDManager) manager).stream()
                    .sorted(Comparator.comparing(NDArray::getName))
                    .map(ScriptBuffers::asParameter)
                    .toList();
        }
    }

    private static ModelParameter asParameter(NDArray buffer) {
        String name = buffer.getName();
        Parameter.Type type = switch (name.substring(name.lastIndexOf('.') + 1)) {
            case "running_mean" -> Parameter.Type.RUNNING_MEAN;
            case "running_var" -> Parameter.Type.RUNNING_VAR;
            default -> Parameter.Type.OTHER;
        };
        return new ModelParameter(
                name,
                Parameter.builder()
                        .setType(type)
                        .optArray(buffer.stopGradient())
                        .optRequiresGrad(false)
                        .build());
    }

    private static Stream<Block> blocks(Block block) {
        return Stream.concat(
                Stream.of(block), block.getChildren().values().stream().flatMap(ScriptBuffers::blocks));
    }

    /** Adds the method unless it is there, and returns false for a module that has no buffers. */
    private static boolean expose(PtSymbolBlock block, NDManager manager) {
        if (List.of(JniUtils.getMethodNames(block)).contains(METHOD)) {
            return true;
        }
        requireSavable(block);
        try (NDManager scope = manager.newSubManager()) {
            List<String> names = bufferNames(block, (PtNDManager) scope);
            if (!names.isEmpty()) {
                reloadWithMethod(block, names, (PtNDManager) scope);
            }
            return !names.isEmpty();
        } catch (IOException | MalformedModelException e) {
            throw new IllegalStateException(
                    "JCCL could not copy the TorchScript module to java.io.tmpdir and back, to find its buffers: " + e,
                    e);
        }
    }

    private static void requireSavable(PtSymbolBlock block) {
        long bytes = block.getParameters().values().stream()
                .map(Parameter::getArray)
                .mapToLong(array -> array.size() * array.getDataType().getNumOfBytes())
                .sum();
        if (bytes > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("JCCL cannot find the buffers of a TorchScript module of 2 GiB or more,"
                    + " because DJL cannot save that much. Split it into several modules.");
        }
    }

    /** Lets PyTorch list the buffers, as the extra parameters of a copy in which they are declared as parameters. */
    private static List<String> bufferNames(PtSymbolBlock block, PtNDManager scope)
            throws IOException, MalformedModelException {
        try (ScriptArchive archive = new ScriptArchive(block)) {
            if (!archive.turnBuffersIntoParameters()) {
                return List.of();
            }
            PtSymbolBlock copy = new PtSymbolBlock(scope);
            archive.loadInto(copy, scope);
            try (copy;
                    NDList all = JniUtils.moduleGetParams(copy, scope)) {
                List<String> parameters = block.getParameters().keys();
                return all.stream()
                        .map(NDArray::getName)
                        .filter(name -> !parameters.contains(name))
                        .toList();
            }
        }
    }

    private static void reloadWithMethod(PtSymbolBlock block, List<String> names, PtNDManager scope)
            throws IOException, MalformedModelException {
        String entries = names.stream()
                .map(name -> '"' + name + "\": " + expressionFor(name))
                .collect(Collectors.joining(", "));
        long oldModule = block.getHandle();
        try (ScriptArchive archive = new ScriptArchive(block)) {
            archive.addMethod(List.of("def " + METHOD + "(self):", "  return {" + entries + "}"));
            archive.loadInto(block, scope);
        }
        JniUtils.deleteModule(oldModule);
        // The block and the trainer keep their arrays, which must now stand for the new module's tensors.
        for (NDArray fresh : JniUtils.moduleGetParams(block, scope)) {
            NDArray array = block.getParameters().get(fresh.getName()).getArray();
            boolean trainable = array.hasGradient();
            array.intern(fresh);
            array.setRequiresGradient(trainable);
        }
    }

    /** The children of a Sequential are named by numbers, which cannot follow a dot. */
    private static String expressionFor(String path) {
        return Stream.of(path.split("\\.")).reduce("self", (owner, name) -> "getattr(" + owner + ", \"" + name + "\")");
    }
}
