package com.invaract.sparkadapter.plan;

import com.invaract.sparkadapter.plan.PackedTable.Words;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.unsafe.types.UTF8String;
import scala.collection.immutable.$colon$colon;

/**
 * Describes a plan as a flat table with one row for each object: the index of its class, then the
 * values of that class's fields. The walk does not recurse, so a plan's depth costs no stack. It
 * goes depth first, which is how a large plan lies in memory.
 */
public final class PlanSerializer {
  /** Longer text in a literal goes as an opaque object. */
  private static final int LONGEST_LITERAL = 4096;

  /** The shapes of the classes that one gate has met. */
  public static final class Descriptors {
    private final Map<Class<?>, ClassDescriptor> known = new ConcurrentHashMap<>();
    private final SerializationSpec guide;

    public Descriptors(SerializationSpec guide) {
      this.guide = guide;
    }

    ClassDescriptor of(Class<?> type) {
      ClassDescriptor shape = known.get(type);
      return shape != null
          ? shape
          : known.computeIfAbsent(type, unused -> ClassDescriptor.of(type, guide));
    }
  }

  /** Stands for a field whose getter threw. The core refuses a write if it needs the field. */
  private static final class Unreadable {}

  private final Descriptors shapes;
  private final ObjectIds objects = new ObjectIds();
  private final List<ClassDescriptor> classes = new ArrayList<>();
  private final IdentityHashMap<Class<?>, Integer> classIndex = new IdentityHashMap<>(64);
  private final Set<Integer> heldBack = new HashSet<>();
  private final PackedTable out = new PackedTable();
  private final Words headers = new Words(64);
  private final Words rows = new Words(1024);
  private final Words pending = new Words(128);
  private final Words replies = new Words(4);
  private String lastWantedKey;

  public PlanSerializer(Descriptors shapes) {
    this.shapes = shapes;
  }

  /** Queues {@code object} for the table, and returns its row. */
  public int row(Object object) {
    return objects.of(object);
  }

  /** Returns the object that the core knows by this row. */
  public Object object(long row) {
    return objects.object((int) row);
  }

  /** Adds the reply to the core's next question. */
  public void reply(Object reply) {
    replies.add(describe(reply, false));
  }

  /** Leaves the rows of these objects empty, and all below them out, until {@link #release}. */
  public void holdBack(List<Object> held) {
    held.forEach(object -> heldBack.add(row(object)));
  }

  public boolean isPartial() {
    return !heldBack.isEmpty();
  }

  /** Follows {@link #complete}, which then has more to do. */
  public void release() {
    heldBack.forEach(pending::add);
    heldBack.clear();
  }

  /** Describes the objects that are queued, and returns false as soon as the table is too large. */
  public boolean complete() {
    while (objects.size() <= shapes.guide.mostObjects && out.length() <= shapes.guide.mostBytes) {
      while (rows.size() < objects.size()) {
        pending.add(rows.size());
        rows.add(PackedTable.NULL);
      }
      if (pending.size() == 0) {
        return true;
      }
      int row = pending.removeLast();
      if (!isPartial() || !heldBack.contains(row)) {
        rows.set(row, describeRow(objects.object(row)));
      }
    }
    return false;
  }

  /** Returns {@code request} with the table after it, which has to be {@link #complete}. */
  public byte[] after(byte[] request) {
    return out.after(request, headers, rows, replies);
  }

  private int describeRow(Object object) {
    Integer index = classIndex.get(object.getClass());
    if (index == null) {
      index = classes.size();
      classes.add(shapes.of(object.getClass()));
      classIndex.put(object.getClass(), index);
      headers.add(out.text(classes.get(index).header));
    }
    int opened = out.open();
    out.push(PackedTable.row(index));
    if (object.getClass() == AttributeReference.class) {
      pushAttribute((AttributeReference) object);
    } else if (object.getClass() != Alias.class || !pushAlias((Alias) object)) {
      pushFields(object, classes.get(index));
    }
    return out.closeList(opened);
  }

  private void pushFields(Object object, ClassDescriptor shape) {
    for (int i = 0; i < shape.members.length; i++) {
      FieldAccessor member = shape.members[i];
      Object value;
      try {
        value = member.get(object);
      } catch (VirtualMachineError e) {
        throw e;
      } catch (Throwable e) {
        // Getters that do not apply throw all sorts, failed assertions included.
        value = new Unreadable();
      }
      if (shape.sentLate[i]) {
        heldBack.add(row(value));
      }
      out.push(describe(value, member.formOf(value), shape.sentWhole[i]));
    }
  }

  /** Half of all rows are these, so they go without the detour through getters. */
  private void pushAttribute(AttributeReference attribute) {
    out.push(out.newText(attribute.name()));
    out.push(out.identity(attribute.exprId().id()));
    pushType(attribute.dataType(), attribute.nullable(), attribute.metadata());
  }

  /** These come next. Returns false, with nothing pushed, for one that is not resolved. */
  private boolean pushAlias(Alias alias) {
    DataType type;
    boolean nullable;
    Metadata metadata;
    try {
      type = alias.dataType();
      nullable = ExpressionFacts.nullable(alias);
      metadata = alias.metadata();
    } catch (Exception | AssertionError e) {
      return false;
    }
    out.push(out.newText(alias.name()));
    out.push(out.identity(alias.exprId().id()));
    pushType(type, nullable, metadata);
    int children = out.open();
    out.push(PackedTable.row(row(alias.child())));
    out.push(out.closeList(children));
    out.push(describe(alias.origin().startIndex(), false));
    out.push(describe(alias.explicitMetadata(), false));
    out.push(describe(ClassDescriptor.privateKeys(alias), false));
    return true;
  }

  private void pushType(DataType type, boolean nullable, Metadata metadata) {
    out.push(PackedTable.row(row(type)));
    out.push(PackedTable.flag(nullable));
    out.push(
        ClassDescriptor.unlessEmpty(metadata) == null
            ? PackedTable.NULL
            : PackedTable.row(row(metadata)));
  }

  /** Returns the cell for {@code value}, and queues the objects in it for the table. */
  private int describe(Object value, boolean allKeys) {
    return describe(value, ValueKind.of(value), allKeys);
  }

  private int describe(Object value, ValueKind form, boolean allKeys) {
    switch (form) {
      case OBJECT:
      case DATA:
        return PackedTable.row(row(value));
      case NULL:
        return PackedTable.NULL;
      case STRING:
        return out.text((String) value);
      case FLAG:
        return PackedTable.flag((Boolean) value);
      case IDENTITY:
        return out.identity(((ClassDescriptor.Identity) value).id);
      case OPTION:
        scala.Option<?> option = (scala.Option<?>) value;
        return option.isDefined() ? describe(option.get(), allKeys) : PackedTable.NULL;
      case OPTIONAL:
        return describe(((Optional<?>) value).orElse(null), allKeys);
      case SCALA_MAP:
        return entries((scala.collection.Map<?, ?>) value, allKeys);
      case MAP:
        int opened = out.open();
        ((Map<?, ?>) value).forEach((key, entry) -> pushEntry(key, entry, allKeys));
        return out.closeMap(opened);
      case SCALA_LIST:
        return list((scala.collection.immutable.List<?>) value, allKeys);
      case SCALA_SEQUENCE:
      case SCALA_ITERABLE:
        return sequence(((scala.collection.Iterable<?>) value).iterator(), allKeys);
      case LIST:
        return array(((List<?>) value).toArray(), allKeys);
      case ARRAY:
        return array((Object[]) value, allKeys);
      case ADDRESS:
        return out.text(new Path((URI) value).toString());
      case CONSTANT:
        return out.text(((Enum<?>) value).name());
      case UTF8:
        boolean isLong = ((UTF8String) value).numBytes() > LONGEST_LITERAL;
        return isLong ? PackedTable.row(row(value)) : out.text(value.toString());
      case PRINTED:
        return out.newText(value.toString());
    }
    throw new AssertionError();
  }

  private int array(Object[] items, boolean allKeys) {
    int opened = out.open();
    for (Object item : items) {
      out.push(describe(item, allKeys));
    }
    return out.closeList(opened);
  }

  /** A call through one of Scala's interfaces costs several times that of a list's own methods. */
  private int list(scala.collection.immutable.List<?> items, boolean allKeys) {
    int opened = out.open();
    Object rest = items;
    while (rest instanceof $colon$colon && pushItem((($colon$colon<?>) rest).head(), allKeys)) {
      rest = (($colon$colon<?>) rest).tail();
    }
    return out.closeList(opened);
  }

  private int sequence(scala.collection.Iterator<?> items, boolean allKeys) {
    int opened = out.open();
    boolean goesOn = true;
    while (goesOn && items.hasNext()) {
      goesOn = pushItem(items.next(), allKeys);
    }
    return out.closeList(opened);
  }

  /** Returns false for a row of the job's data, at which a list ends. */
  private boolean pushItem(Object item, boolean allKeys) {
    if (item instanceof TreeNode) {
      out.push(PackedTable.row(row(item)));
    } else if (ValueKind.of(item) == ValueKind.DATA) {
      return false;
    } else {
      out.push(describe(item, allKeys));
    }
    return true;
  }

  private int entries(scala.collection.Map<?, ?> map, boolean allKeys) {
    int opened = out.open();
    for (scala.collection.Iterator<?> entries = map.iterator(); entries.hasNext(); ) {
      scala.Tuple2<?, ?> entry = (scala.Tuple2<?, ?>) entries.next();
      pushEntry(entry._1(), entry._2(), allKeys);
    }
    return out.closeMap(opened);
  }

  /** The metadata of many columns has the same one key. */
  private boolean isWanted(String key) {
    if (!key.equals(lastWantedKey) && !shapes.guide.wantsKey(key)) {
      return false;
    }
    lastWantedKey = key;
    return true;
  }

  // Options carry passwords, so only the keys that the core asks for leave the JVM.
  private void pushEntry(Object key, Object value, boolean allKeys) {
    if (key instanceof String && (allKeys || isWanted((String) key))) {
      out.push(out.text((String) key));
      out.push(describe(value, false));
    }
  }
}
