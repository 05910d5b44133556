package object

import "github.com/knit/knit/internal/tree"

// KeyOf returns the key that an object with this root would have in the set.
func (s *Set) KeyOf(root *tree.Node) ID {
	id := IDOf(root)
	return (&Identity{ID: id, Cluster: s.schema.ClusterScoped(id.GVK)}).Key()
}

// Arrange moves the object with keys[i] to slot i, which stays empty if there
// is none. Only a plugin's answer moves objects, and keys must name them all.
func (s *Set) Arrange(keys []ID) {
	byKey := make(map[ID]*Object, len(s.slots))
	for _, o := range s.All() {
		byKey[o.Key()] = o
	}
	s.slots, s.keys, s.renamed, s.index, s.snapshot = make([]*Object, len(keys)), map[uint64]int{}, nil, index{}, nil
	for slot, key := range keys {
		s.slots[slot], s.renamed = byKey[key], append(s.renamed, slot)
		delete(byKey, key)
	}
}
