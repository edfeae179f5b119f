// Search and machine-learning libraries use the Vector API. Its results do not depend on the machine's registers.
// @modules jdk.incubator.vector

import static support.Check.check;
import static support.Check.show;

import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

import java.util.stream.IntStream;

public class VectorLanes {
    static int dot(VectorSpecies<Integer> species, int[] values) {
        IntVector sum = IntVector.zero(species);
        for (int i = 0; i < values.length; i += species.length()) {
            IntVector part = IntVector.fromArray(species, values, i, species.indexInRange(i, values.length));
            sum = sum.add(part.mul(part));
        }
        return sum.reduceLanes(VectorOperators.ADD);
    }

    public static void main(String[] args) {
        int[] values = IntStream.range(0, 1003).toArray();
        for (var species : java.util.List.of(IntVector.SPECIES_PREFERRED, IntVector.SPECIES_MAX, IntVector.SPECIES_256)) {
            long sum = 0;
            for (int round = 0; round < 100; round++) sum += dot(species, values);
            show("dot", sum);
        }
        FloatVector floats = FloatVector.fromArray(FloatVector.SPECIES_128, new float[] {1, -4, 9, 16}, 0);
        show("floats", floats.abs().sqrt().fma(floats, floats), floats.lt(2), floats.convert(VectorOperators.F2I, 0));
        ByteVector bytes = ByteVector.fromArray(ByteVector.SPECIES_64, "survivor".getBytes(), 0);
        show("bytes", bytes.rearrange(VectorShuffle.fromOp(ByteVector.SPECIES_64, i -> 7 - i)), bytes.reinterpretAsInts());
        DoubleVector sines = DoubleVector.broadcast(DoubleVector.SPECIES_PREFERRED, 0.5).lanewise(VectorOperators.SIN);
        check("sine", Math.abs(sines.lane(0) - Math.sin(0.5)) < 1e-15);
    }
}
