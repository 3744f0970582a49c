import io.jccl.*;
import io.jccl.jcuda.FromJCuda;

Communicator comm;
jcuda.Pointer pointer;
jcuda.driver.CUstream stream;
long count;

void main() {}
