package ingest

import (
	"slices"

	"kith.example/kith.git/ingest/format"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/store"
)

// classesInUse counts the rows of each class in some kinds of a store's inputs.
// Probabilities use every class.
func classesInUse(s *store.Snapshot, kinds store.Inputs, lists []listFile) format.ClassUse {
	use, counts := format.ClassUse{Input: "the store", Counts: map[string]int64{}}, s.Counts()
	for class, spelling := range s.Classes() {
		var rows int64
		if kinds&byLabels != 0 {
			rows += counts.Given[class]
		}
		if kinds&byPriors != 0 {
			rows += counts.HardPriors[class] + counts.SoftPriors
			use.Closed = counts.SoftPriors > 0
		}
		if rows > 0 {
			use.Counts[spelling] = rows
		}
	}
	for _, list := range lists {
		use.Counts[list.Class]++
	}
	return use
}

// otherClass takes the rest of the probability where the inputs name just one class.
const otherClass = "other"

// settleClasses makes one list of the classes that were read and those that stay.
func (j *job) settleClasses() (err error) {
	o := j.options
	if len(o.Labels)+len(o.Priors)+len(j.newLists)+len(o.Reading.Classes)+len(o.Reading.MapClass) == 0 {
		return nil
	}
	keptLists := j.lists
	if j.newLists != nil {
		keptLists = nil
	}
	kept := classesInUse(j.old, ^j.replaced, keptLists)
	if j.updating {
		for _, class := range j.old.Classes() {
			if class != otherClass {
				kept.Counts[class] = max(kept.Counts[class], 1)
			}
		}
	}
	var others []format.ClassUse
	if len(kept.Counts) > 0 {
		others = append(others, kept)
	}
	if j.classes, err = j.reader.Classes(others...); err != nil {
		return err
	}
	if len(j.classes.Names) == 1 {
		j.summary.notef("no input names the class that is not %s, so it is called %s; --classes gives it a name", j.classes.Names[0], otherClass)
		others = append(others, format.ClassUse{Input: "the rest", Counts: map[string]int64{otherClass: 1}})
		if j.classes, err = j.reader.Classes(others...); err != nil {
			return err
		}
	}
	names := j.classes.Names
	if len(names) > store.MaxClasses {
		return fault.At(j.reader.Uses()[0].Input, 0, "%d classes where the limit is %d; check that the right column holds the class", len(names), store.MaxClasses)
	}
	renamed, err := j.renameStored()
	if err != nil {
		return err
	}
	for i, list := range j.lists {
		class := j.classes.Index(list.Class)
		if class < 0 {
			return fault.Usage.Errorf("a list has the class %s, which means no label", list.Class)
		}
		j.lists[i].Class = names[class]
	}
	j.tx.SetClasses(names, renamed)
	setNote(j.tx, listsNote, j.lists)
	if !j.updating || len(o.Reading.Classes) > 0 {
		setNote(j.tx, classesNote, len(o.Reading.Classes) > 0)
	}
	return nil
}

// renameStored returns the new spelling of each class of the store that stays.
func (j *job) renameStored() (map[string]string, error) {
	renamed, counts := map[string]string{}, j.old.Counts()
	for i, class := range j.old.Classes() {
		switch to := j.classes.Index(class); {
		case to >= 0:
			renamed[class] = j.classes.Names[to]
		case j.replaced&byPriors != 0:
		case counts.SoftPriors > 0:
			return nil, fault.Usage.Errorf("the store's priors give %s a probability, so --map-class cannot make it no label; map it to another class, or ingest other --priors", class)
		case counts.HardPriors[i] > 0:
			j.lostPriors = true
		}
	}
	return renamed, nil
}

// classNames returns the classes as the job leaves them.
func (j *job) classNames() []string {
	if j.classes != nil {
		return j.classes.Names
	}
	return j.old.Classes()
}

// pruneClasses drops the classes whose last row an update took away, unless
// --classes named them.
func (j *job) pruneClasses() error {
	now, err := j.tx.Snapshot()
	if err != nil || noteOf[bool](now, classesNote) {
		return err
	}
	use := classesInUse(now, byLabels|byPriors, j.lists)
	used := slices.DeleteFunc(slices.Clone(now.Classes()), func(class string) bool { return use.Counts[class] == 0 })
	if len(used) == 1 && used[0] != otherClass {
		used = slices.Sorted(slices.Values(append(used, otherClass)))
	}
	if !slices.Equal(used, now.Classes()) {
		j.tx.SetClasses(used, nil)
	}
	return nil
}
