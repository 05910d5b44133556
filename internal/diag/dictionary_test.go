package diag

import (
	"fmt"
	"testing"
)

func TestDictionaryFindsASlipAmongMany(t *testing.T) {
	var names []string
	for i := range 1000 {
		names = append(names, fmt.Sprintf("shop-%d-config", i), "shop-config")
	}
	d := NewDictionary(append(names, "shop-settings"))
	for _, word := range []string{"hsop-settings", "shop_settings", "shop-setings", "shop-settingz", "Shop-Settings"} {
		if around := d.Around(word); len(around) > 4*neighbours || Nearest(word, around) != "shop-settings" {
			t.Errorf("around %s are %v", word, around)
		}
	}
}
