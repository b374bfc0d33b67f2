package com.invaract.sparkadapter.enforce;

import com.invaract.sparkadapter.compat.Reflect;
import com.invaract.sparkadapter.plan.SerializationSpec;
import java.lang.reflect.Constructor;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Tells from the class of a plan's root whether the core has to see the plan. */
final class WritingRoots extends ClassValue<Boolean> {
  private final SerializationSpec spec;

  WritingRoots(SerializationSpec spec) {
    this.spec = spec;
  }

  @Override
  protected Boolean computeValue(Class<?> root) {
    return Command.class.isAssignableFrom(root)
        || spec.writingRoots.contains(root.getName())
        || spec.batchRoots.contains(root.getName())
        || Arrays.stream(root.getConstructors())
            .map(Constructor::getParameterTypes)
            .anyMatch(this::feedsWriter);
  }

  /** A writer with no query writes nothing: the read of a memory sink holds that sink. */
  private boolean feedsWriter(Class<?>[] parts) {
    return Arrays.stream(parts).anyMatch(LogicalPlan.class::isAssignableFrom)
        && Arrays.stream(parts)
            .anyMatch(part -> spec.writerTypes.stream().anyMatch(it -> Reflect.isA(part, it)));
  }
}
