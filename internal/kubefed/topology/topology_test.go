package topology

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAPlaceIsOneRegionWithItsZonesUnderEitherLabel(t *testing.T) {
	got := placeOf(
		map[string]string{corev1.LabelTopologyRegion: "us", corev1.LabelTopologyZone: "us-a"},
		map[string]string{corev1.LabelTopologyRegion: "eu", corev1.LabelTopologyZone: "eu-b"},
		map[string]string{corev1.LabelFailureDomainBetaRegion: "eu", corev1.LabelFailureDomainBetaZone: "eu-a"},
		map[string]string{corev1.LabelTopologyRegion: "eu", corev1.LabelTopologyZone: "eu-b"},
		nil,
	)
	if want := (Place{Region: "eu", Zones: []string{"eu-a", "eu-b"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
