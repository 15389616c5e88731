"""Makes the output of `jcmd GC.class_histogram` from known figures."""


def histogram(rows):
    """Each row is a name, a count and the size of one instance."""
    rows = sorted((row for row in rows if row[1]), key=lambda row: -row[1] * row[2])
    lines = ["4242:", " num     #instances         #bytes  class name (module)", "-" * 55]
    lines += [f"{rank:4}: {count:13} {count * size:14}  {name}" for rank, (name, count, size) in enumerate(rows, 1)]
    lines += [f"Total {sum(row[1] for row in rows):13} {sum(row[1] * row[2] for row in rows):14}", ""]
    return "\n".join(lines)


def write_histograms(directory, classes_at, count):
    """One file for each step from 1 to `count`. `classes_at(step)` maps names to a count and a size."""
    files = [directory / f"h{step}.txt" for step in range(1, count + 1)]
    for step, file in enumerate(files, 1):
        file.write_text(histogram([(name, *figures) for name, figures in classes_at(step).items()]))
    return files
