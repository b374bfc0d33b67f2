package com.invaract.sparkadapter.testing;

import java.lang.invoke.MethodHandles;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.xbean.asm9.ClassWriter;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import scala.Option;

/**
 * Spark's TRUNCATE under a name that the core does not know. The subclass is assembled, as javac
 * rejects the bridge methods of Scala's plans.
 */
public final class VendorCommand {
  public static final String NAME = "com.invaract.sparkadapter.testing.Purge";

  private static final Class<?> TYPE = define();

  private VendorCommand() {}

  public static LogicalPlan purging(String table) throws ReflectiveOperationException {
    return (LogicalPlan)
        TYPE.getConstructors()[0].newInstance(new TableIdentifier(table), Option.empty());
  }

  private static Class<?> define() {
    String parent = "org/apache/spark/sql/execution/command/TruncateTableCommand";
    String signature = "(Lorg/apache/spark/sql/catalyst/TableIdentifier;Lscala/Option;)V";
    ClassWriter type = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    type.visit(Opcodes.V11, Opcodes.ACC_PUBLIC, NAME.replace('.', '/'), null, parent, null);
    MethodVisitor init = type.visitMethod(Opcodes.ACC_PUBLIC, "<init>", signature, null, null);
    for (int slot = 0; slot < 3; slot++) {
      init.visitVarInsn(Opcodes.ALOAD, slot);
    }
    init.visitMethodInsn(Opcodes.INVOKESPECIAL, parent, "<init>", signature, false);
    init.visitInsn(Opcodes.RETURN);
    init.visitMaxs(0, 0);
    try {
      return MethodHandles.lookup().defineClass(type.toByteArray());
    } catch (IllegalAccessException e) {
      throw new LinkageError(NAME, e);
    }
  }
}
