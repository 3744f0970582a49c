import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.*;
import ai.djl.training.dataset.*;
import ai.djl.training.loss.Loss;
import io.jccl.*;
import io.jccl.djl.*;

Communicator comm;
Dataset shardedImages;
Model model;
NDArray labels;
NDArray pixels;
int epochs;

void main() {}
