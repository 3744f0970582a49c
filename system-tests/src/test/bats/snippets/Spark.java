import io.jccl.*;
import io.jccl.spark.JcclSpark;
import org.apache.spark.api.java.JavaRDD;

record Model() {
    static Model train(Iterator<float[]> images, Consumer<double[]> sumOverRanks) {
        return new Model();
    }
}

JavaRDD<Long> numbers;
JavaRDD<float[]> images;

void main() {}
