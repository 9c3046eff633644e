// Package release checks what packaging/release has left in dist/, as those who install it would meet it.
// Its tests need the build tag "release", git, tar and dpkg-deb, and a checkout of the commit that was built.
package release
